// A Concat of quantised tensors.
#include "ops/quantized/byte_concat.h"
#include "patterns/qdq.h"

namespace opkiln {
namespace {

constexpr size_t kMostParts = 16;

void find(Match match) {
  const size_t parts = match.start.inputs.size();
  if (!match.starts_at("Concat", parts) || parts > kMostParts || !model::Attributes(match.start).has("axis"))
    return;
  const Quantized whole = Quantized::after(match, match.start.outputs[0]);
  if (!whole) return;
  ValueId inputs[2 + 3 * kMostParts] = {whole.scale, whole.zero_point}, *next = inputs + 2;
  for (const ValueId value : match.start.inputs) {
    const Quantized part = Quantized::before(match, value);
    if (part.type != whole.type) return;
    for (const ValueId input : {part.bytes, part.scale, part.zero_point}) *next++ = input;
  }
  replace_quantized(match, parts, "QLinearConcat", {inputs, next}, qlinear_concat);
}

}  // namespace

OPKILN_PATTERN(qdq_concat, "QDQ concatenations", "speed Concat DequantizeLinear QuantizeLinear", find)

}  // namespace opkiln
