// The "activation" attribute of ONNX Runtime's FusedConv and FusedGemm.
#pragma once

#include "ops/matrices/fusion.h"
#include "types/feature.h"

namespace opkiln {

inline constexpr FeatureSet kActivations = Feature::kClampActivation | Feature::kCurvedActivation;

inline FeatureSet activation_of(const model::Attributes& attributes) {
  const auto name = attributes.get<std::string_view>("activation", "Relu");
  return name == "Relu" || name == "Clip" ? Feature::kClampActivation : Feature::kCurvedActivation;
}

inline void classify_activation(Verdict& verdict) { verdict.features |= activation_of(verdict.attributes); }

// apply_curved_activation knows them by their positions.
inline constexpr const char* kActivationAttribute =
    "activation:Sigmoid|Tanh|LeakyRelu|HardSigmoid|Elu|Selu|Softplus|ParametricSoftplus|ScaledTanh|Softsign|"
    "ThresholdedRelu|Relu|Clip";

// Sets the bounds of Relu or Clip. Returns false for any other, which apply_curved_activation must do.
bool clamp_of_activation(const Context& context, float& low, float& high);

// The same, into the epilogue.
bool fuse_activation(const Context& context, Fusion& fusion);

// A further pass over the result. It is Feature::kCurvedActivation.
void apply_curved_activation(Context& context, const Tensor& result);

}  // namespace opkiln
