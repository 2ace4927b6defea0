// x × HardSigmoid(x), or x × Clip(x + 3, 0, 6) / 6, as exporters spell HardSwish out.
#include <cmath>

#include "patterns/activation.h"

namespace opkiln {
namespace {

void hard_swish(Context& context) { activate(context, KeepingType<float, curves::HardSwish>()); }

bool is_gate(Match& match, ValueId gate, ValueId x, bool is_sixfold) {
  if (is_sixfold) {
    const model::Node* clip = match.maker(gate, "Clip", 3);
    return clip != nullptr && match.scalar(clip->inputs[1]) == 0 && match.scalar(clip->inputs[2]) == 6 &&
           match.operand(clip->inputs[0], "Add", 3) == x;
  }
  const model::Node* node = match.maker(gate, "HardSigmoid", 1);
  if (node == nullptr || node->inputs[0] != x) return false;
  const model::Attributes attributes(*node);
  return std::fabs(6 * attributes.get<float>("alpha", 0) - 1) < 1e-6F &&
         attributes.get<float>("beta", 0.5F) == 0.5F;
}

void find(Match match) {
  const bool divides = match.starts_at("Div", 2) && match.scalar(match.start.inputs[1]) == 6;
  const model::Node* product = divides                     ? match.maker(match.start.inputs[0], "Mul", 2)
                               : match.starts_at("Mul", 2) ? &match.start
                                                           : nullptr;
  if (product == nullptr) return;
  for (const ValueId x : product->inputs) {
    Match all = match;
    if (kSingles.contains(match.graph.type(x)) && is_gate(all, Match::beside(*product, x), x, divides) &&
        all.replace({.name = "HardSwish",
                     .inputs = {&x, 1},
                     .kernel = hard_swish,
                     .effect = curve_effect<curves::HardSwish>})) {
      return;
    }
  }
}

}  // namespace

OPKILN_PATTERN(hard_swish, "HardSwish", "speed Conv Mul HardSigmoid|Clip", find)

}  // namespace opkiln
