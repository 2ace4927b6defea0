#include "ops/quantized/byte_concat.h"

#include "ops/quantized/byte_table.h"
#include "types/dispatch.h"

namespace opkiln {

// After the output's scale and zero point, each part comes with its own.
void qlinear_concat(Context& context) {
  const Tensor& first = context.inputs.tensor(2);
  const ElementType type = first.type;
  if (!kBytes.contains(type)) fail_excluded(type);
  const int axis = first.shape.axis(context.attributes.required<int64_t>("axis"));
  const ByteScale scale = read_byte_scale(context, 0, type);
  auto* scales = context.memory.table<ByteScale>(context.inputs.count() / 3 + 1);
  Shape shape = first.shape;
  Layout layout = Layout::kPlain;
  shape[axis] = 0;
  for (int i = 2; i < context.inputs.count(); i += 3) {
    const Tensor& part = context.inputs.tensor(i);
    Shape others = part.shape;
    others[axis] = shape[axis];
    require(part.type == type && others == shape, "the inputs differ in type, or in shape beside the axis");
    shape[axis] += part.shape[axis];
    if (!part.lies(Layout::kPlain)) layout = part.layout;
    scales[i / 3] = read_byte_scale(context, i + 1, type);
  }
  const View result = context.outputs.make(0, type, shape, layout).view();
  int64_t start = 0;
  for (int i = 2; i < context.inputs.count(); i += 3) {
    const View part = context.inputs.tensor(i).view();
    requantize(context, type, result.slice(axis, start, part.shape[axis]), scale, part, scales[i / 3]);
    start += part.shape[axis];
  }
}

}  // namespace opkiln
