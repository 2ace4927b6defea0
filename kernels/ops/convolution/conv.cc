#include "ops/convolution/depthwise.h"
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/matrices/fused_activation.h"

namespace opkiln {
namespace {

void classify_fused(Verdict& verdict) {
  classify_convolution(verdict);
  classify_activation(verdict);
}

constexpr Declaration kConv{.id = "Conv",
                            .signature = "X W B? -> Y",
                            .attributes = {kWindowAttributes, "group:int"},
                            .arguments = {input(0, kSingles)},
                            .features = kGroupings,
                            .classify = classify_convolution};
constexpr Declaration kMsFusedConv{
    .id = "MsFusedConv",
    .signature = "X W B? Z? -> Y",
    .attributes = {kWindowAttributes, kActivationAttribute, "activation_params:floats group:int"},
    .arguments = {input(0, kSingles)},
    .features = kGroupings | kActivations,
    .classify = classify_fused};

template <const Declaration& kKernel>
void conv(Context& context) {
  const Convolution convolution =
      convolution_of(context, context.inputs.tensor(0).view(), context.inputs.to_pack(1));
  Fusion fusion(context, common_type(context), convolution.output_shape(), Layout::kChannelsLast,
                convolution.filters());
  if (context.inputs.has(2)) fusion.add(context.inputs.plain(2));
  bool curved = false;
  if constexpr (kKernel.id == "MsFusedConv") {
    if (context.inputs.has(3)) fusion.add_residual(context.inputs.laid_out(3, Layout::kChannelsLast));
    curved = !fuse_activation(context, fusion);
  }
  if (!curved) fusion.absorb_followers();

  constexpr bool kHasGroups = enabled(kKernel, Feature::kGrouped);
  constexpr bool kHasCurves = enabled(kKernel, Feature::kCurvedActivation);
  if (kHasGroups && convolution.is_depthwise()) {
    convolve_depthwise(context, convolution, fusion.finish());
  } else {
    convolve(context, convolution, fusion.finish());
  }
  if (kHasCurves && curved) apply_curved_activation(context, fusion.result());
}

}  // namespace

OPKILN_KERNEL(Conv, conv<kConv>);
OPKILN_KERNEL(MsFusedConv, conv<kMsFusedConv>);

}  // namespace opkiln
