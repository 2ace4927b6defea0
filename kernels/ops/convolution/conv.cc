// Conv, and ONNX Runtime's FusedConv.
#include "ops/convolution/depthwise.h"
#include "ops/convolution/hints.h"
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
                            .signature = "X W:0 B?:0 -> Y",
                            .attributes = {kWindowAttributes, "group:int"},
                            .arguments = {input(0, kSingles)},
                            .features = kGroupings | kConvolutionHints,
                            .classify = classify_convolution,
                            .hints = hints_for_convolution,
                            .check_constants = check_filters<1, 2>};
constexpr Declaration kMsFusedConv{
    .id = "MsFusedConv",
    .signature = "X W:0 B?:0 Z?:0 -> Y",
    .attributes = {kWindowAttributes, kActivationAttribute, "activation_params:floats group:int"},
    .arguments = {input(0, kSingles)},
    .features = kGroupings | kActivations | kConvolutionHints,
    .classify = classify_fused,
    .hints = hints_for_convolution,
    .check_constants = check_filters<1, 2>};

template <const Declaration& kKernel>
void conv(Context& context) {
  const ElementType type = common_type(context);
  const Convolution convolution =
      convolution_of(context, context.inputs.tensor(0).view(), context.inputs.to_pack(1));

  OutputStage stage = output_stage_of(context, convolution, type);
  if (context.inputs.has(2)) stage.shift_by(context.inputs.plain(2));
  if constexpr (kKernel.id == "MsFusedConv") {
    if (context.inputs.has(3)) stage.add_residual(context.inputs.laid_out(3, Layout::kChannelsLast));
    activate<enabled(kKernel, Feature::kCurvedActivation)>(context, stage);
  }

  constexpr bool kHasGroups = enabled(kKernel, Feature::kGrouped);
  if (kHasGroups && convolution.is_depthwise()) return describe_depthwise(context, convolution, stage);
  describe_convolution(context, convolution, stage);
}

}  // namespace

OPKILN_KERNEL(Conv, conv<kConv>);
OPKILN_KERNEL(MsFusedConv, conv<kMsFusedConv>);

}  // namespace opkiln
