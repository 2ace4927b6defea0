#include "runtime/program.h"

#include "base/extras.h"
#include "base/failure.h"
#include "base/privileged.h"
#include "os/os.h"
#include "runtime/admission.h"
#include "runtime/inputs.h"
#include "runtime/recorder.h"

namespace opkiln {

// Only a flat tensor keeps its plan, as the items and strings of others have addresses of their own.
void Program::bind(size_t index, const Tensor& value) {
  Slot& input = slot(graph_.inputs[index]);
  Buffer& buffer = inputs_[index].buffer;
  Tensor& bound = input.tensor;
  buffer.address = Privileged::open(value.as<char>());
  if (value.is_flat() && bound.kind == value.kind && bound.type == value.type && bound.shape == value.shape)
    return;
  forget();
  bound = value;
  bound.layout = Layout::kPlain;
  bound.constancy = Constancy::kVariable;
  if (!value.is_flat()) return;
  bound.data = Privileged::start_of(buffer);
  buffer.bytes = value.bytes();
  buffer.needed_until = input.last_use;
}

void Program::forget() {
  if (planned_.position != 0) rewind({});
}

void Program::unfold() {
  for (Operation& operation : operations_) {
    operation.is_folded = operation.has_packed = false;
    for (model::ValueId id : operation.outputs) {
      slot(id).tensor = {};
      slot(id).weight = nullptr;
    }
    operation.kept.truncate(0);
    for (Program* subgraph : operation.subgraphs) {
      if (subgraph != nullptr) subgraph->unfold();
    }
  }
  rewind({});
}

void Program::run() {
  if (environment_.dry_run != nullptr) forget();
  Failure failure;
  const bool ran = attempt(failure, [this] {
    current_ = &output_reader_;
    replay();
    if (planned_.position <= end()) record();
    // A loop's body may have no task, and a dry run passes over failures.
    Privileged::step(&environment_.crew).stop_if_cancelled();
  });
  environment_.unlock_weights();
  if (ran) return plan_.workspace.settle();
  rewind(planned_);
  if (current_ != &output_reader_) fail_at(*current_->node, failure.message);
  fail_with(failure.message);
}

void Program::replay() {
  for (const Task* task : plan_.tasks()) {
    const Guard* guard = task->guard;
    if (guard == nullptr) {
      execute(*task);
    } else if (guard->expected == nullptr ||
               std::memcmp(Privileged::open(guard->watched), guard->expected, guard->bytes) != 0) {
      return rewind(guard->checkpoint);
    }
  }
}

void Program::execute(const Task& task) {
  current_ = task.operation;
  const Step crew = Privileged::step(&environment_.crew);
  crew.stop_if_cancelled();
  const bool is_timed = built_with(Extra::kProfiling) && environment_.profiling;
  const int64_t start = is_timed ? os::nanoseconds() : 0;
  const auto run = [&] {
    for (const Instruction* step = task.steps; step != nullptr; step = step->next)
      step->function(step->state, crew);
  };
  if constexpr (kChecked) {
    Audit::execute(*this, task, run);
  } else {
    run();
  }
  if (is_timed) task.operation->nanoseconds += os::nanoseconds() - start;
}

void Program::record() {
  for (int position = planned_.position; position < end(); ++position) {
    Operation& operation = operations_[position];
    bool skips = false;
    if (operation.kernel == nullptr) {
      skips = !enters_branch(position);
    } else {
      skips = operation.is_folded || Recorder(*this, operation, position).call_kernel();
    }
    if (skips) position += operation.skip_count;
    environment_.unlock_weights();
  }
  record_outputs();
  run_stretch(end() + 1);
  plan_.memory.trim();
}

// The first of an If's two reads the condition, and leaves it for the second and for the If itself.
bool Program::enters_branch(int position) {
  Operation& operation = operations_[position];
  bool& condition = *static_cast<bool*>(operation.detail);
  if (operation.is_then_branch) {
    Recorder recorder(*this, operation, position);
    condition = Parameters(recorder).integer(0) != 0;
  }
  return condition == operation.is_then_branch;
}

void Program::record_outputs() {
  Recorder recorder(*this, output_reader_, end());
  Inputs results(recorder);
  for (int i = 0; i < std::ssize(outputs_); ++i) {
    outputs_[i] = results.value(i).kind == Tensor::Kind::kTensor ? results.plain(i) : results.value(i);
    recorder.offer_as_result(outputs_[i], graph_.outputs[i]);
  }
}

// A node that reads a second parameter is planned anew from before its first.
void Program::run_stretch(int next_position) {
  const std::span<Task* const> tasks = plan_.finish_stretch(next_position < end() ? next_position : end());
  if (next_position != planned_.position) planned_ = {next_position, plan_.mark()};
  environment_.unlock_weights();
  for (const Task* task : tasks) execute(*task);
}

void Program::rewind(const Checkpoint& checkpoint) {
  planned_ = checkpoint;
  plan_.rewind(planned_.plan);
  const auto drop_conversion = [this](Slot& value) {
    if (value.converted_in >= plan_.stretches()) value.other_layout = nullptr;
  };
  for (model::ValueId id : graph_.inputs) drop_conversion(slot(id));
  for (const Operation& operation : operations_) {
    for (model::ValueId id : operation.outputs) {
      Slot& value = slot(id);
      drop_conversion(value);
      if (value.defined_at >= planned_.position && value.tensor.constancy != Constancy::kWeight)
        value.tensor = {};
    }
  }
}

}  // namespace opkiln
