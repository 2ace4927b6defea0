// Gelu, spelt out with Tanh and Pow.
#include "patterns/activation.h"

namespace opkiln {
namespace {

// tanh(sqrt(2 / pi) × (x + 0.044715 × x³))
bool is_curve(Match& match, ValueId y, ValueId x) {
  const model::Node* sum = match.maker(match.operand(match.operand(y, "Tanh"), "Mul", 0.79788456F), "Add", 2);
  if (sum == nullptr || (sum->inputs[0] != x && sum->inputs[1] != x)) return false;
  return match.operand(match.operand(Match::beside(*sum, x), "Mul", 0.044715F), "Pow", 3) == x;
}

void gelu(Context& context) {
  activate(
      context, [](float x) __attribute__((flatten)) { return curves::tanh_gelu(x); });
}

void find(const Match& match) { replace_gelu(match, is_curve, gelu); }

}  // namespace

OPKILN_PATTERN(tanh_gelu, "Gelu from Tanh", "speed Tanh Pow Mul Add", find)

}  // namespace opkiln
