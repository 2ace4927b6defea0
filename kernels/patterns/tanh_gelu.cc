// Gelu, spelt out with Tanh.
#include "patterns/activation.h"

namespace opkiln {
namespace {

// The factors of a product, in any order: x so many times, and 0.044715 so many.
struct Factors {
  bool take(Match& match, ValueId value) {
    if (value == x) return ++of_x <= 3;
    if (match.is_about(value, 0.044715F)) return ++of_number == 1;
    for (const int power : {2, 3}) {
      if (Match(match).operand(value, "Pow", static_cast<float>(power)) != x) continue;
      of_x += power;
      return match.operand(value, "Pow", static_cast<float>(power)) == x;
    }
    const model::Node* product = match.maker(value, "Mul", 2);
    return product != nullptr && take(match, product->inputs[0]) && take(match, product->inputs[1]);
  }

  ValueId x;
  int of_x = 0, of_number = 0;
};

// tanh(sqrt(2 / pi) × (x + 0.044715 × x³))
bool is_curve(Match& match, ValueId y, ValueId x) {
  const model::Node* sum = match.maker(match.operand(match.operand(y, "Tanh"), "Mul", 0.79788456F), "Add", 2);
  if (sum == nullptr || (sum->inputs[0] != x && sum->inputs[1] != x)) return false;
  Factors factors = {x};
  return factors.take(match, Match::beside(*sum, x)) && factors.of_x == 3 && factors.of_number == 1;
}

void gelu(Context& context) {
  activate(
      context, [](float x) __attribute__((flatten)) { return curves::tanh_gelu(x); });
}

void find(const Match& match) { replace_gelu(match, is_curve, gelu); }

}  // namespace

OPKILN_PATTERN(tanh_gelu, "Gelu from Tanh", "speed Tanh Mul Add", find)

}  // namespace opkiln
