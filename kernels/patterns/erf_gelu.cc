// Gelu, spelt out with Erf.
#include "patterns/activation.h"

namespace opkiln {
namespace {

bool is_curve(Match& match, ValueId y, ValueId x) {
  const ValueId scaled = match.operand(y, "Erf");
  return match.operand(scaled, "Div", 1.41421356F) == x || match.operand(scaled, "Mul", 0.70710678F) == x;
}

void gelu(Context& context) {
  activate(
      context, [](float x) __attribute__((flatten)) { return curves::gelu(x); });
}

void find(const Match& match) { replace_gelu(match, is_curve, gelu); }

}  // namespace

OPKILN_PATTERN(erf_gelu, "Gelu from Erf", "speed Erf Mul Add", find)

}  // namespace opkiln
