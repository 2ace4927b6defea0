#include "runtime/outputs.h"

#include "base/extras.h"
#include "base/failure.h"
#include "runtime/inputs.h"
#include "runtime/recorder.h"
#include "runtime/steps.h"

namespace opkiln {

int Outputs::count() const { return static_cast<int>(recorder_.operation.outputs.size()); }

bool Outputs::has(int index) const { return recorder_.has_output(index); }

bool Outputs::only_leaves(int index) const {
  const Slot& slot = recorder_.slot(recorder_.operation.outputs[index]);
  const Program& program = recorder_.program;
  return program.gives_results() && slot.readers == 1 && slot.last_use == std::ssize(program.operations());
}

const Tensor& Outputs::make(int index, Tensor tensor, Access::Use use, int input) {
  if (!kStorable.contains(tensor.type)) fail("output %d cannot be of type %s", index, name_of(tensor.type));
  tensor.kind = Tensor::Kind::kTensor;
  tensor.constancy = recorder_.constancy;
  tensor.data = recorder_.allocate(tensor.bytes());
  return recorder_.access(recorder_.define(index, tensor), use, input);
}

const Tensor& Outputs::make(int index, ElementType type, const Shape& shape, Layout layout) {
  return make(index, {.type = type, .layout = layout, .shape = shape}, Access::kWrite, Access::kNoInput);
}

const Tensor& Outputs::make_in_place(int index, ElementType type, const Shape& shape, Layout layout) {
  return make(index, {.type = type, .layout = layout, .shape = shape}, Access::kWriteInPlace,
              Access::kAnyInput);
}

const Tensor& Outputs::copy_on_write(int index, int input) {
  const Tensor& source = Inputs(recorder_).plain(input);
  const Tensor& result = make(index, source, Access::kWriteInPlace, input);
  Steps(recorder_).run([to = result.data, from = source.data, bytes = source.bytes()](Step step) {
    if (bytes != 0 && step.open(to) != step.open(from)) std::memcpy(step.open(to), step.open(from), bytes);
  });
  return result;
}

std::span<Tensor> Outputs::make_sequence(int index, ElementType type, int64_t length) {
  require_extra<Extra::kContainers>();
  const Tensor sequence = {.kind = Tensor::Kind::kSequence,
                           .type = type,
                           .constancy = recorder_.constancy,
                           .data = recorder_.arena().array<Tensor>(length).data(),
                           .shape = {length}};
  return recorder_.define(index, sequence).items();
}

void Outputs::forward(int index, const Tensor& value) {
  // Whatever else chose or shaped the value was a parameter, so it holds for this plan.
  Tensor result = value;
  result.constancy = longer(recorder_.constancy, within_plan(value.constancy));
  recorder_.define(index, result);
}

void Outputs::ignore_contents() { recorder_.constancy = longer(recorder_.constancy, Constancy::kPerPlan); }

}  // namespace opkiln
