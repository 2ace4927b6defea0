// The "activation" attribute of ONNX Runtime's FusedConv and FusedGemm.
#pragma once

#include "ops/matrices/output_stage.h"
#include "types/feature.h"

namespace opkiln {

inline constexpr FeatureSet kActivations = Feature::kClampActivation | Feature::kCurvedActivation;

inline FeatureSet activation_of(const model::Attributes& attributes) {
  const auto name = attributes.get<std::string_view>("activation", "Relu");
  return name == "Relu" || name == "Clip" ? Feature::kClampActivation : Feature::kCurvedActivation;
}

inline void classify_activation(Verdict& verdict) { verdict.features |= activation_of(verdict.attributes); }

// curve_of_activation knows them by their positions.
inline constexpr const char* kActivationAttribute =
    "activation:Sigmoid|Tanh|LeakyRelu|HardSigmoid|Elu|Selu|Softplus|ParametricSoftplus|ScaledTanh|Softsign|"
    "ThresholdedRelu|Relu|Clip";

// Returns false, and does nothing, unless it is Relu, Clip or absent.
bool clamp_by_activation(const Context& context, OutputStage& stage);

// Any other. It is Feature::kCurvedActivation.
simd::Curve curve_of_activation(Context& context);

template <bool kHasCurves>
void activate(Context& context, OutputStage& stage) {
  if (!clamp_by_activation(context, stage) && kHasCurves) stage.apply(curve_of_activation(context));
}

}  // namespace opkiln
