// A MaxPool whose result is quantised as its input is.
#include "ops/pooling/pooling.h"
#include "patterns/qdq.h"
#include "types/dispatch.h"

namespace opkiln {
namespace {

void pool(Context& context) {
  const Tensor x = images_input(context, false);
  const Pooling pooling(context, x.shape);
  const Tensor& y = images_output(context, x.type, pooling.output_shape(), false);
  dispatch<kBytes>(x.type,
                   [&]<class T>() { context.steps.describe(MaxPoolWork::of<T>(pooling, x.data, y)); });
}

void find(Match match) {
  if (!match.starts_at("MaxPool", 1) || match.start.outputs.size() != 1) return;
  const Quantized x = Quantized::before(match, match.start.inputs[0]);
  if (x.is_like(Quantized::after(match, match.start.outputs[0]), match.graph))
    replace_quantized(match, 1, "MaxPool", {&x.bytes, 1}, pool);
}

}  // namespace

OPKILN_PATTERN(qdq_maximum, "QDQ maxima", "speed MaxPool DequantizeLinear QuantizeLinear", find)

}  // namespace opkiln
