// The "activation" attribute of ONNX Runtime's FusedConv and FusedGemm.
#pragma once

#include "ops/common/fusion.h"

namespace opkiln {

// Hands Relu or Clip to the epilogue. Returns false for any other, which apply_curved_activation must do.
bool fuse_activation(const Context& context, Fusion& fusion);

// A further pass over the result. It is Feature::kCurvedActivation.
void apply_curved_activation(Context& context, const Tensor& result);

}  // namespace opkiln
