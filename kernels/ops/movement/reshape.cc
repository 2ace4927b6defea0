// Operators that give their input another shape, or the same one. None of them copies.
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kIdentity{.id = "Identity"};
constexpr Declaration kReshape{
    .id = "Reshape", .signature = "data shape? -> reshaped", .attributes = {"allowzero:flag shape:ints"}};
constexpr Declaration kFlatten{.id = "Flatten", .attributes = {"axis:int"}};
constexpr Declaration kSqueeze{
    .id = "Squeeze", .signature = "data axes? -> result", .attributes = {"axes:ints"}};
constexpr Declaration kUnsqueeze{
    .id = "Unsqueeze", .signature = "data axes? -> result", .attributes = {"axes:ints"}};
constexpr Declaration kMsExpandDims{.id = "MsExpandDims", .signature = "X axis -> Y"};

// Channels-last survives as long as the batch and the channels stay as they are.
void forward_as(Context& context, const Shape& shape) {
  const Shape& before = context.inputs.tensor(0).shape;
  if (shape.count() != before.count())
    fail("cannot reshape %s to %s", before.text().chars, shape.text().chars);
  const bool keeps_channels =
      shape.rank() > 2 && before.rank() > 2 && shape.slice(0, 2) == before.slice(0, 2);
  Tensor result = keeps_channels ? context.inputs.tensor(0) : context.inputs.plain(0);
  result.shape = shape;
  context.outputs.forward(0, result);
}

void identity(Context& context) { context.outputs.forward(0, context.inputs.value(0)); }

void reshape(Context& context) {
  const Shape& before = context.inputs.tensor(0).shape;
  Shape shape = context.parameters.integers("shape", 1);
  int inferred = -1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 0 && !context.attributes.flag("allowzero")) shape[axis] = before[before.axis(axis)];
    if (shape[axis] == -1 && inferred < 0) shape[inferred = axis] = 1;
  }
  if (inferred >= 0) {
    require(shape.count() != 0, "-1 cannot be inferred beside a size of 0");
    shape[inferred] = before.count() / shape.count();
  }
  forward_as(context, shape);
}

void flatten(Context& context) {
  const Shape& before = context.inputs.tensor(0).shape;
  const auto given = context.attributes.get<int64_t>("axis", 1);
  const int axis = given == before.rank() ? before.rank() : before.axis(given);
  forward_as(context, {before.count(0, axis), before.count(axis, before.rank())});
}

void squeeze(Context& context) {
  Shape shape = context.inputs.tensor(0).shape;
  const std::span<const int64_t> axes = context.parameters.integers("axes", 1);
  const AxisSet chosen = axis_set(axes, shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    require(shape[axis] == 1 || !chosen.contains(axis), "only an axis of size 1 can be squeezed");
    if (axes.empty() ? shape[axis] == 1 : chosen.contains(axis)) shape.erase(axis);
  }
  forward_as(context, shape);
}

void unsqueeze(Context& context) {
  Shape shape = context.inputs.tensor(0).shape;
  const Shape axes = context.parameters.integers("axes", 1);
  const AxisSet chosen = axis_set(axes, shape.rank() + axes.rank());
  require(chosen.size() == axes.rank(), "an axis is named twice");
  for (int axis : chosen) shape.insert(axis, 1);
  forward_as(context, shape);
}

}  // namespace

OPKILN_KERNEL(Identity, identity);
OPKILN_KERNEL(Reshape, reshape);
OPKILN_KERNEL(Flatten, flatten);
OPKILN_KERNEL(Squeeze, squeeze);
OPKILN_KERNEL(Unsqueeze, unsqueeze);
OPKILN_KERNEL(MsExpandDims, unsqueeze);

}  // namespace opkiln
