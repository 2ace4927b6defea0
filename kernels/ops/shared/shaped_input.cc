#include "ops/shared/shaped_input.h"

#include "base/failure.h"

namespace opkiln {

void require_shape(const Tensor& input, int index, const Shape& shape) {
  if (input.shape != shape) {
    fail("input %d has shape %s, not %s", index, input.shape.text().chars, shape.text().chars);
  }
}

const Tensor& shaped_input(Context& context, int index, ElementType type, const Shape& shape) {
  const Tensor& tensor = context.inputs.plain(index, type);
  require_shape(tensor, index, shape);
  return tensor;
}

Source<float> optional_floats(Context& context, int index, const Shape& shape) {
  return context.inputs.has(index) ? shaped_input(context, index, kFloat, shape).as<float>() : nullptr;
}

}  // namespace opkiln
