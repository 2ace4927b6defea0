#include "ops/movement/views.h"

#include "base/failure.h"

namespace opkiln {

void output_view(Context& context, int index, const Tensor& source, const View& view, Layout layout) {
  for (const Layout dense : {Layout::kPlain, Layout::kChannelsLast}) {
    if (!view.lies(dense)) continue;
    Tensor part = source;
    part.data = view.data;
    part.shape = view.shape;
    part.layout = dense;
    return context.outputs.forward(index, part);
  }
  context.steps.describe_copy(context.outputs.make(index, source.type, view.shape, layout).view(), view);
}

void output_constant(Context& context, ElementType type, const Shape& shape, const void* elements) {
  context.outputs.ignore_contents();
  Tensor constant = {
      .kind = Tensor::Kind::kTensor, .type = type, .constancy = Constancy::kPerPlan, .shape = shape};
  constant.data = std::memcpy(context.memory.arena().allocate_uninitialized(constant.bytes(), 1), elements,
                              constant.bytes());
  context.outputs.forward(0, constant);
}

void concatenate(Context& context, std::span<const Tensor> parts, int64_t given_axis) {
  require(!parts.empty(), "there is nothing to join");
  // Exporters write an empty part in any shape, so those count only if all are empty.
  const Tensor* model = parts.data();
  Layout layout = Layout::kPlain;
  for (const Tensor& part : parts) {
    require(stored_as(part.type) == stored_as(model->type), "the inputs differ in type");
    if (part.count() > model->count()) model = &part;
    if (!part.lies(Layout::kPlain)) layout = part.layout;
  }
  Shape shape = model->shape;
  const int axis = shape.axis(given_axis);
  int64_t total = 0;
  for (const Tensor& part : parts) {
    shape[axis] = part.shape[axis];
    if (part.shape == shape) {
      total += shape[axis];
    } else if (part.count() != 0) {
      fail("shapes %s and %s cannot be joined", model->shape.text().chars, part.shape.text().chars);
    }
  }
  shape[axis] = total;

  const View result = context.outputs.make(0, model->type, shape, layout).view();
  auto* copies = context.memory.table<Copy>(std::ssize(parts));
  size_t count = 0;
  int64_t start = 0;
  for (const Tensor& part : parts) {
    if (part.count() == 0) continue;
    copies[count++] = {result.slice(axis, start, part.shape[axis]), part.view()};
    start += part.shape[axis];
  }
  context.steps.describe_copies({copies, count});
}

View drop_axis(const View& view, int axis, int64_t position) {
  View part = view.slice(axis, position, 1);
  part.shape.erase(axis);
  part.strides.erase(axis);
  return part;
}

const Tensor& sequence_input(const Context& context, int index) {
  const Tensor& value = context.inputs.value(index);
  if (value.kind != Tensor::Kind::kSequence) fail("input %d is not a sequence", index);
  return value;
}

void check_split(std::span<const int64_t> sizes, int64_t total) {
  for (int64_t size : sizes) total = size >= 0 && size <= total ? total - size : -1;
  require(total == 0, "the sizes of the parts do not add up to that of the axis");
}

}  // namespace opkiln
