// A sum or a product of two quantised tensors.
#include <algorithm>

#include "ops/quantized/byte_operators.h"
#include "patterns/qdq.h"

namespace opkiln {
namespace {

// A sum takes off the zero points in one term. With steps further apart, its rounding would show.
constexpr double kMostStepRatio = 2048;

void find(Match match) {
  const bool adds = match.starts_at("Add", 2);
  if (!adds && !match.starts_at("Mul", 2)) return;
  const Quantized a = Quantized::before(match, match.start.inputs[0]),
                  b = Quantized::before(match, match.start.inputs[1]);
  const Quantized c = Quantized::after(match, match.start.outputs[0]);
  if (!c || a.type != c.type || b.type != c.type) return;
  if (adds && std::max(a.step(match.graph), b.step(match.graph)) > kMostStepRatio * c.step(match.graph))
    return;
  const ValueId inputs[] = {a.bytes, a.scale,      a.zero_point, b.bytes,
                            b.scale, b.zero_point, c.scale,      c.zero_point};
  replace_quantized(match, 2, adds ? "QLinearAdd" : "QLinearMul", inputs,
                    adds ? qlinear_add : qlinear_multiply);
}

}  // namespace

OPKILN_PATTERN(qdq_arithmetic, "QDQ sums", "speed Add|Mul DequantizeLinear QuantizeLinear", find)

}  // namespace opkiln
