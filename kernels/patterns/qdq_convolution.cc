// A Conv of dequantised bytes with dequantised weights. A QuantizeLinear after it is fused later.
#include "ops/quantized/byte_convolution.h"
#include "patterns/qdq.h"

namespace opkiln {
namespace {

enum Input { kX, kXScale, kXZeroPoint, kW, kWScale, kWZeroPoint, kBias };

void convolve(Context& context) {
  const bool is_symmetric = has_symmetric_weights(context, kW, kWZeroPoint);
  const Convolution convolution =
      convolution_of(context, context.inputs.tensor(kX).view(), context.inputs.to_pack(kW));
  const OutputStage stage = dequantizing_stage(context, convolution.output_shape(), Layout::kChannelsLast,
                                               convolution.filters(), {kXScale, kWScale, kBias});
  describe_byte_convolution<true>(context, convolution, {kXZeroPoint, kW, kWZeroPoint}, is_symmetric, stage);
}

void find(Match match) {
  if (!match.starts_at("Conv", 2) && !match.starts_at("Conv", 3)) return;
  const std::span<const ValueId> given = match.start.inputs;
  const Quantized x = Quantized::before(match, given[0]), w = Quantized::before(match, given[1], 0);
  const Tensor* filters = match.graph.weight(w.bytes);
  if (!x || !w || filters == nullptr || filters->shape.count(1, filters->rank()) > kMostSummedProducts)
    return;
  const ValueId inputs[] = {
      x.bytes, x.scale, x.zero_point, w.bytes, w.scale, w.zero_point, given.size() == 3 ? given[2] : kAbsent};
  replace_quantized(match, 2, "QuantizedConv", inputs, convolve);
}

}  // namespace

OPKILN_PATTERN(qdq_convolution, "QDQ convolutions", "Conv DequantizeLinear QuantizeLinear", find)

}  // namespace opkiln
