#include "ops/matrices/fused_activation.h"

#include "base/failure.h"
#include "base/vectorize.h"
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
void apply(Context& context, const Tensor& result, const Function& function) {
  context.steps.run_parallel(
      result.count(), 2,
      [ =, y = result.as<float>() ](Step step, int64_t first, int64_t last) __attribute__((flatten)) {
        vectorized(last - first,
                   [function, part = step.open(y) + first](int64_t i) { part[i] = function(part[i]); });
      });
}

// The activations that only FusedGemm has are rare, and share one scalar loop.
void apply_rare(Context& context, const Tensor& result, float (*function)(float, float, float), float alpha,
                float beta) {
  context.steps.run([=, y = result.as<float>(), count = result.count()](Step step) {
    for (float& element : std::span(step.open(y), count)) element = function(element, alpha, beta);
  });
}

float exponential_unit(float x, float alpha, float gamma) {
  return gamma * (x < 0 ? alpha * std::expm1(x) : x);
}
float scaled_softplus(float x, float alpha, float beta) { return alpha * curves::softplus(beta * x); }
float scaled_tanh(float x, float alpha, float beta) { return alpha * std::tanh(beta * x); }
float softsign(float x, float /*alpha*/, float /*beta*/) { return x / (1 + std::fabs(x)); }
float threshold(float x, float alpha, float /*beta*/) { return x > alpha ? x : 0; }

}  // namespace

bool clamp_of_activation(const Context& context, float& low, float& high) {
  const auto name = context.attributes.get<std::string_view>("activation", "");
  if (name == "Relu") low = 0;
  if (name == "Clip") {
    low = parameter(context, 0, low);
    high = parameter(context, 1, high);
  }
  return activation_of(context.attributes) == Feature::kClampActivation;
}

bool fuse_activation(const Context& context, Fusion& fusion) {
  simd::Epilogue bounds;
  if (!clamp_of_activation(context, bounds.low, bounds.high)) return false;
  if (context.attributes.has("activation")) fusion.clamp(bounds.low, bounds.high);
  return true;
}

void apply_curved_activation(Context& context, const Tensor& result) {
  const auto alpha = [&](float otherwise) { return parameter(context, 0, otherwise); };
  const auto beta = [&](float otherwise) { return parameter(context, 1, otherwise); };
  switch (context.attributes.choice("activation")) {
    case 0: return apply(context, result, [](float x) { return curves::sigmoid(x); });
    case 1: return apply(context, result, [](float x) { return curves::tanh(x); });
    case 2: return apply(context, result, [slope = alpha(0.01F)](float x) { return x < 0 ? slope * x : x; });
    case 3:
      return apply(context, result, [slope = alpha(0.2F), middle = beta(0.5F)](float x) {
        return at_most(at_least(slope * x + middle, 0.0F), 1.0F);
      });
    case 4: return apply_rare(context, result, exponential_unit, alpha(1), 1);
    case 5:
      return apply_rare(context, result, exponential_unit, alpha(1.67326319F),
                        context.attributes.get<float>("activation_gamma", 1.05070102F));
    case 6:
    case 7: return apply_rare(context, result, scaled_softplus, alpha(1), beta(1));
    case 8: return apply_rare(context, result, scaled_tanh, alpha(1), beta(1));
    case 9: return apply_rare(context, result, softsign, 0, 0);
    default: return apply_rare(context, result, threshold, alpha(1), 0);
  }
}

}  // namespace opkiln
