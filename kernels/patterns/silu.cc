// x × Sigmoid(x)
#include "simd/silu.h"

#include "patterns/activation.h"

namespace opkiln {
namespace {

struct Silu {
  [[gnu::flatten]] float operator()(float x) const { return x * curves::sigmoid(x); }
};

void silu(Context& context) { activate(context, Silu()); }

Effect effect(Context& /*context*/, int /*fed_input*/) {
  const auto in_place = [](const void*, const void*, void* elements, int64_t count) {
    simd::silu(static_cast<float*>(elements), count);
  };
  return {.kind = Effect::Kind::kCurve, .curve = {in_place}};
}

void find(Match match) {
  if (!match.starts_at("Sigmoid", 1)) return;
  const ValueId x = match.start.inputs[0], gate = match.start.outputs[0];
  const model::Node* product = match.reader(gate, "Mul", 2);
  if (product != nullptr && Match::beside(*product, gate) == x && kSingles.contains(match.graph.type(x)))
    match.replace({.name = "Swish", .inputs = match.start.inputs, .kernel = silu, .effect = effect});
}

}  // namespace

OPKILN_PATTERN(silu, "SiLU", "speed Sigmoid Mul", find)

}  // namespace opkiln
