// An operator that only moves elements, whose result is quantised as its input is. It moves the bytes
// instead.
#include "model/terms.h"
#include "patterns/qdq.h"
#include "runtime/registry.h"

namespace opkiln {
namespace {

constexpr size_t kMostInputs = 5;

void find(Match match) {
  const model::Node& node = match.start;
  const model::Term movers = {.values = "Reshape|Flatten|Squeeze|Unsqueeze|Transpose|Slice|Expand"};
  if (movers.position_of(node.op) < 0 || !match.starts_at(node.op, node.inputs.size()) ||
      node.inputs.size() > kMostInputs)
    return;
  const Quantized x = Quantized::before(match, node.inputs[0]);
  if (!x.is_like(Quantized::after(match, node.outputs[0]), match.graph)) return;
  ValueId inputs[kMostInputs] = {x.bytes};
  for (size_t i = 1; i < node.inputs.size(); ++i) inputs[i] = node.inputs[i];
  replace_quantized(match, 1, node.op.data(), {inputs, node.inputs.size()}, find_kernel(node).prepare);
}

}  // namespace

OPKILN_PATTERN(qdq_movement, "QDQ movement", "speed DequantizeLinear QuantizeLinear Conv|Gemm|MatMul", find)

}  // namespace opkiln
