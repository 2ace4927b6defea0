// An average of quantised pixels.
#include "ops/quantized/byte_pool.h"
#include "patterns/qdq.h"

namespace opkiln {
namespace {

void find(Match match) {
  const bool is_global = match.starts_at("GlobalAveragePool", 1);
  if (!is_global && !match.starts_at("AveragePool", 1)) return;
  const Quantized x = Quantized::before(match, match.start.inputs[0]),
                  y = Quantized::after(match, match.start.outputs[0]);
  if (!y || x.type != y.type) return;
  const ValueId inputs[] = {x.bytes, x.scale, x.zero_point, y.scale, y.zero_point};
  replace_quantized(match, 1, "QLinearAveragePool", inputs,
                    is_global ? qlinear_global_average : qlinear_average);
}

}  // namespace

OPKILN_PATTERN(qdq_average, "QDQ averages",
               "speed AveragePool|GlobalAveragePool DequantizeLinear QuantizeLinear", find)

}  // namespace opkiln
