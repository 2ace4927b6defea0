#include "runtime/recorder.h"

#include <algorithm>

#include "base/failure.h"
#include "base/privileged.h"
#include "runtime/admission.h"
#include "runtime/context.h"
#include "runtime/dry_run.h"

namespace opkiln {
namespace {

// Parameters are small. Anything larger is cheaper to plan again than to compare.
constexpr size_t kMaxGuardBytes = 4096;

void lower_copies(Context& context, const Description& self) {
  for (const Copy& part : static_cast<const Copies&>(self).parts) context.steps.copy(part.to, part.from);
}

}  // namespace

Recorder::Recorder(Program& program, Operation& operation, int position)
    : program(program),
      operation(operation),
      task(own_task_),
      position(position),
      is_eager(environment().dry_run != nullptr) {
  program.current_ = task.operation = &operation;
  if (operation.kernel == nullptr || operation.kernel->record->random || !operation.subgraphs.empty()) return;
  constancy = Constancy::kWeight;
  for (model::ValueId id : operation.inputs) {
    if (id != model::kAbsent) constancy = shorter(constancy, slot(id).tensor.constancy);
  }
}

Recorder::Recorder(Program& program, Task& recorded)
    : program(program), operation(*recorded.operation), task(recorded) {
  program.current_ = &operation;
  notes.is_in_pass = true;
}

bool Recorder::call_kernel() {
  const bool folds = constancy == Constancy::kWeight;
  if (folds && adopt_folded()) return true;
  admit_types();
  Context context(*this);
  operation.kernel->prepare(context);
  admit_types();
  if (operation.skip_count != 0 && slot(operation.outputs[0]).tensor.kind == Tensor::Kind::kUnset)
    return false;
  bool all_weights = true;
  for (int i = 0; i < std::ssize(operation.outputs); ++i) {
    if (!has_output(i)) continue;
    const Tensor& output = slot(operation.outputs[i]).tensor;
    if (output.kind == Tensor::Kind::kUnset) fail("output %d is not made", i);
    all_weights &= output.constancy == Constancy::kWeight;
  }
  if constexpr (kChecked) Audit::check_outputs(*this);
  if (folds) publish_folded();
  if (task.description == nullptr) return_loans();
  if (task.description != nullptr || task.steps != nullptr) plan().add(task);
  operation.is_folded = all_weights;
  return true;
}

void Recorder::admit_types() const {
  opkiln::admit_types(*operation.node, *operation.kernel->record,
                      [this](model::ValueId id) { return slot(id).tensor.type; });
}

Slot& Recorder::info(int index) const {
  const bool listed = static_cast<size_t>(index) < operation.inputs.size();
  Slot& found = slot(listed ? operation.inputs[index] : model::kAbsent);
  if (found.tensor.kind == Tensor::Kind::kUnset) fail("input %d is missing", index);
  return found;
}

Slot& Recorder::input(int index) {
  Slot& found = info(index);
  if (found.weight != nullptr && !found.is_pinned && constancy == Constancy::kWeight &&
      index < kMostBorrowed) {
    task.borrowed |= 1U << index;
    found.tensor.data = const_cast<void*>(environment().lock_weights().elements(*found.weight, false));
  } else {
    environment().pin(found);
  }
  return found;
}

const Tensor& Recorder::convert(int index, Layout layout) {
  Slot& value = input(index);
  const Tensor& source = value.tensor;
  const bool is_shared = value.owner == &program && source.constancy == Constancy::kVariable;
  if (is_shared && value.other_layout != nullptr) return *value.other_layout;

  // The copy is as constant as its source, whatever the node's other inputs are.
  const Constancy own = constancy;
  constancy = longer(own, within_plan(source.constancy));
  Tensor& copy = arena().make(source);
  copy.layout = layout;
  if (!source.lies(layout)) {
    copy.constancy = constancy;
    copy.data = allocate(copy.bytes());
    hold(copy, is_shared ? value.last_use : position);
    describe_copies({&arena().make(Copy{copy.view(), source.view()}), 1});
  }
  constancy = own;
  if (is_shared) {
    value.other_layout = &copy;
    value.converted_in = plan().stretches();
  }
  return copy;
}

const Tensor& Recorder::access(const Tensor& tensor, Access::Use use, int input) {
  if (!runs_at_once()) plan().add_access(task, tensor.data, use, &tensor, input);
  return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter): the plan keeps its address as well.
}

void Recorder::hold(const Tensor& tensor, int until) const {
  if (Buffer* buffer = plan().buffer_of(tensor.data))
    buffer->needed_until = std::max(buffer->needed_until, until);
}

bool Recorder::has_output(int index) const {
  return static_cast<size_t>(index) < operation.outputs.size() && operation.outputs[index] != model::kAbsent;
}

const Tensor& Recorder::define(int index, const Tensor& value) {
  if (!has_output(index)) return arena().make(value);
  Slot& output = slot(operation.outputs[index]);
  output.defined_at = position;
  output.tensor = value;
  hold(value, output.last_use);
  if (output.last_use == program.end()) offer_as_result(value, operation.outputs[index]);
  return output.tensor;
}

void Recorder::offer_as_result(const Tensor& tensor, model::ValueId output) const {
  Buffer* buffer = plan().buffer_of(tensor.data);
  if (buffer == nullptr || buffer->is_placed || !program.gives_results() || !tensor.is_flat() ||
      kNarrow.contains(tensor.type) || !tensor.lies(Layout::kPlain) || tensor.bytes() != buffer->bytes) {
    return;
  }
  buffer->home = Buffer::Home::kResults;
  buffer->border = output;
}

Arena& Recorder::arena() const {
  return constancy == Constancy::kWeight ? environment().weights->arena : plan().memory;
}

const void* Recorder::keep(const void* data, size_t bytes) const {
  return std::memcpy(arena().allocate_uninitialized(bytes, 1), data, bytes);
}

Handle<void> Recorder::allocate(size_t bytes) {
  if (!runs_at_once() && bytes != 0) return Privileged::start_of(plan().add_buffer(bytes));
  void* data =
      (constancy == Constancy::kWeight ? folding_memory(bytes) : arena()).allocate_uninitialized(bytes, 1);
  if constexpr (kChecked) Audit::poison(data, bytes);
  if (environment().dry_run != nullptr) std::memset(data, 0, bytes);
  return data;
}

const void* Recorder::guard(const Tensor* watched) {
  program.run_stretch(position);
  program.current_ = &operation;
  Guard& guard = plan().memory.make(Guard{program.planned_});
  plan().add({.guard = &guard});
  if (watched == nullptr) return nullptr;

  // A copy, as the workspace may move before the kernel is done with it.
  guard.watched = watched->data;
  guard.bytes = watched->bytes();
  const void* contents = keep(Privileged::open(watched->data), guard.bytes);
  if (guard.bytes <= kMaxGuardBytes && watched->is_flat()) guard.expected = contents;
  return contents;
}

void Recorder::record(Constancy from, void (*function)(const void*, Step), const void* state) {
  const Instruction step = {function, state};
  if (longer(constancy, from) != Constancy::kVariable) return execute(step, /*is_constant=*/true);
  if (DryRun* dry_run = environment().dry_run) return dry_run->execute(*dry_run, *this, step);
  if (is_eager) return execute(step, /*is_constant=*/false);
  task.append(plan().memory.make(step));
}

void Recorder::execute(Instruction step, [[maybe_unused]] bool is_constant) {
  const auto run = [&] { program.execute({.operation = &operation, .steps = &step}); };
  if constexpr (kChecked) return Audit::execute_at_once(*this, is_constant, run);
  run();
}

void Recorder::describe(Description& description) {
  Context context(*this);
  if (runs_at_once()) return description.lower(context, description);
  task.description = &description;
}

void Recorder::describe_copies(std::span<Copy> parts) {
  Copies copies = {{Description::Kind::kCopies, "copy", lower_copies}, parts};
  if (runs_at_once()) return describe(copies);
  Task own = {.operation = &operation, .description = &plan().memory.make(copies)};
  plan().access_copies(own);
  plan().add(own);
}

}  // namespace opkiln
