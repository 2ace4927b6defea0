#include "ops/shared/shaped_input.h"

#include "base/failure.h"

namespace opkiln {

const Tensor& shaped_input(Context& context, int index, ElementType type, const Shape& shape) {
  const Tensor& tensor = context.inputs.plain(index, type);
  if (tensor.shape != shape) {
    fail("input %d has shape %s, not %s", index, tensor.shape.text().chars, shape.text().chars);
  }
  return tensor;
}

Source<float> optional_floats(Context& context, int index, const Shape& shape) {
  return context.inputs.has(index) ? shaped_input(context, index, kFloat, shape).as<float>() : nullptr;
}

}  // namespace opkiln
