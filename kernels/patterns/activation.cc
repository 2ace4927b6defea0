#include "patterns/activation.h"

namespace opkiln {

void replace_gelu(const Match& match, bool (*is_curve)(Match&, ValueId, ValueId), void (*kernel)(Context&)) {
  if (!match.starts_at("Mul", 2)) return;
  for (const ValueId product : match.start.inputs) {
    Match both = match;
    const model::Node* inner = both.maker(product, "Mul", 2);
    if (inner == nullptr) continue;
    const ValueId factors[] = {inner->inputs[0], inner->inputs[1], Match::beside(match.start, product)};
    for (int order = 0; order < 6; ++order) {
      const int half = order / 2, x = (half + 1 + order % 2) % 3, sum = 3 - half - x;
      if (!both.is_about(factors[half], 0.5F)) continue;
      Match all = both;
      if (is_curve(all, all.operand(factors[sum], "Add", 1), factors[x]) &&
          all.replace({.name = "Gelu", .inputs = {factors + x, 1}, .kernel = kernel})) {
        return;
      }
    }
  }
}

}  // namespace opkiln
