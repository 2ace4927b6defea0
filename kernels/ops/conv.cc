#include "ops/common/depthwise.h"
#include "ops/common/elementwise.h"
#include "ops/common/fused_activation.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr FeatureSet kGroupings = Feature::kUngrouped | Feature::kGrouped;

constexpr Declaration kConv{.id = "Conv", .arguments = {input(0, kSingles)}, .features = kGroupings};
constexpr Declaration kMsFusedConv{
    .id = "MsFusedConv",
    .arguments = {input(0, kSingles)},
    .features = kGroupings | Feature::kClampActivation | Feature::kCurvedActivation};

template <const Declaration& kKernel>
void conv(Context& context) {
  const Convolution convolution =
      convolution_of(context, context.input_as_it_lies(0).view(), context.input_as_it_lies(1));
  Fusion fusion(context, common_type(context), convolution.output_shape(), Layout::kChannelsLast,
                convolution.filters());
  if (context.has_input(2)) fusion.add(context.input(2));
  bool curved = false;
  if constexpr (kKernel.id == "MsFusedConv") {
    if (context.has_input(3)) fusion.add_residual(context.input(3, Layout::kChannelsLast));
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
