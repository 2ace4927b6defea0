#include "ops/matrices/fused_activation.h"

#include "base/failure.h"
#include "ops/elementwise/elementwise.h"
#include "ops/shared/curves.h"

namespace opkiln {
namespace {

using curves::at_least;
using curves::at_most;

// FusedConv lists its parameters; FusedGemm names them.
float parameter(const Context& context, size_t index, float otherwise) {
  const std::span<const float> listed = context.attributes.list<float>("activation_params");
  if (index < listed.size()) return listed[index];
  return context.attributes.get<float>(index == 0 ? "activation_alpha" : "activation_beta", otherwise);
}

template <class Function>
simd::Curve curve_of(Context& context, const Function& function) {
  return {map_with<float, Function>, &context.memory.keep(function)};
}

// The activations that only FusedGemm has are rare, and share one loop.
simd::Curve rare_curve(Context& context, float (*function)(float, float, float), float alpha, float beta) {
  return curve_of(context, [=](float x) { return function(x, alpha, beta); });
}

float exponential_unit(float x, float alpha, float gamma) {
  return gamma * (x < 0 ? alpha * std::expm1(x) : x);
}
float scaled_softplus(float x, float alpha, float beta) { return alpha * curves::softplus(beta * x); }
float scaled_tanh(float x, float alpha, float beta) { return alpha * std::tanh(beta * x); }
float softsign(float x, float /*alpha*/, float /*beta*/) { return x / (1 + std::fabs(x)); }
float threshold(float x, float alpha, float /*beta*/) { return x > alpha ? x : 0; }

}  // namespace

bool clamp_by_activation(const Context& context, OutputStage& stage) {
  const auto name = context.attributes.get<std::string_view>("activation", "");
  const PlannedEpilogue& bounds = stage.epilogue;
  if (name == "Relu") stage.clamp(0, bounds.high);
  if (name == "Clip") stage.clamp(parameter(context, 0, bounds.low), parameter(context, 1, bounds.high));
  return activation_of(context.attributes) == Feature::kClampActivation;
}

simd::Curve curve_of_activation(Context& context) {
  const auto alpha = [&](float otherwise) { return parameter(context, 0, otherwise); };
  const auto beta = [&](float otherwise) { return parameter(context, 1, otherwise); };
  switch (context.attributes.choice("activation")) {
    case 0: return curve_of(context, [](float x) { return curves::sigmoid(x); });
    case 1: return curve_of(context, [](float x) { return curves::tanh(x); });
    case 2: return curve_of(context, [slope = alpha(0.01F)](float x) { return x < 0 ? slope * x : x; });
    case 3:
      return curve_of(context, [slope = alpha(0.2F), middle = beta(0.5F)](float x) {
        return at_most(at_least(slope * x + middle, 0.0F), 1.0F);
      });
    case 4: return rare_curve(context, exponential_unit, alpha(1), 1);
    case 5:
      return rare_curve(context, exponential_unit, alpha(1.67326319F),
                        context.attributes.get<float>("activation_gamma", 1.05070102F));
    case 6:
    case 7: return rare_curve(context, scaled_softplus, alpha(1), beta(1));
    case 8: return rare_curve(context, scaled_tanh, alpha(1), beta(1));
    case 9: return rare_curve(context, softsign, 0, 0);
    default: return rare_curve(context, threshold, alpha(1), 0);
  }
}

}  // namespace opkiln
