#include "runtime/steps.h"

#include <utility>

#include "runtime/recorder.h"

namespace opkiln {

int Steps::threads() const { return recorder_.environment().threads(); }

const void* Steps::keep(const void* data, size_t bytes) { return recorder_.keep(data, bytes); }

void Steps::record(Constancy from, void (*function)(const void*, Step), const void* state) {
  if constexpr (kChecked) Audit::check_step(recorder_);
  recorder_.record(from, function, state);
}

void Steps::record(Description& description) { recorder_.describe(description); }

void Steps::describe_copies(std::span<Copy> parts) { recorder_.describe_copies(parts); }

void Steps::describe_copy(const View& to, const View& from) {
  describe_copies({&recorder_.arena().make(Copy{to, from}), 1});
}

// Only the model's own graph ever changes its inputs.
void Steps::on_failure(void (*function)(const void*, Step), const void* state) {
  if (!recorder_.program.gives_results() || recorder_.constancy != Constancy::kVariable) return;
  run([undo = &recorder_.arena().make(Instruction{function, state}),
       chain = &recorder_.environment().undo](Step) { undo->next = std::exchange(*chain, undo); });
}

void Steps::record_parallel(int64_t count, int64_t cost, Step::Body body) {
  run([=](Step step) { step.parallel_for(count, cost, body); });
}

void Steps::sweep(const Sweep& sweep, int cost) {
  // Eight floats to a vector, and about four instructions to move them in and out.
  const int64_t total_cost = sweep.elements() * cost / 2;
  if (sweep.elements() == 0) return;
  if (!sweep.is_divisible() || total_cost < Step::kLeastSharedCost) {
    return run([sweep](Step step) { sweep.run(step); });
  }
  run_parallel(sweep.extent(), total_cost / sweep.extent() + 1,
               [sweep](Step step, int64_t first, int64_t last) { sweep.run(step, first, last); });
}

void Steps::copy(const View& to, const View& from) { sweep(Sweep::copy(to, from)); }

void Steps::clear(const View& to) { fill(to, recorder_.arena().allocate(1, to.element_size)); }

}  // namespace opkiln
