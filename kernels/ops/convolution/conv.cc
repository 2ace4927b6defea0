#include "base/extras.h"
#include "ops/convolution/depthwise.h"
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/matrices/fused_activation.h"
#include "simd/winograd.h"

namespace opkiln {
namespace {

// From so many channels and filters on, the transforms cost less than they save.
constexpr int64_t kLeastWinogradChannels = 16;

bool suits_winograd(const model::Attributes& attributes, std::span<const int64_t> weights) {
  bool is_dense = attributes.get<int64_t>("group", 1) == 1;
  for (const char* name : {"strides", "dilations"}) {
    for (const int64_t step : attributes.list<int64_t>(name)) is_dense &= step == 1;
  }
  return is_dense && weights.size() == 4 && weights[0] >= kLeastWinogradChannels &&
         weights[1] >= kLeastWinogradChannels && weights[2] == 3 && weights[3] == 3;
}

void classify(Verdict& verdict) {
  classify_convolution(verdict);
  const model::Tensor* weights = verdict.input(1).constant;
  if (weights == nullptr || !suits_winograd(verdict.attributes, weights->dims)) return;
  verdict.features |= Feature::kDense3X3;
}

void classify_fused(Verdict& verdict) {
  classify(verdict);
  classify_activation(verdict);
}

constexpr Declaration kConv{.id = "Conv",
                            .signature = "X W:0 B?:0 -> Y",
                            .attributes = {kWindowAttributes, "group:int"},
                            .arguments = {input(0, kSingles)},
                            .features = kGroupings | Feature::kDense3X3,
                            .classify = classify};
constexpr Declaration kMsFusedConv{
    .id = "MsFusedConv",
    .signature = "X W:0 B?:0 Z?:0 -> Y",
    .attributes = {kWindowAttributes, kActivationAttribute, "activation_params:floats group:int"},
    .arguments = {input(0, kSingles)},
    .features = kGroupings | kActivations | Feature::kDense3X3,
    .classify = classify_fused};

void convolve_by_winograd(Context& context, const Convolution& convolution, const simd::Epilogue& epilogue) {
  if (convolution.output_shape().count() == 0) return;
  View input = convolution.input;
  if (!input.lies(Layout::kChannelsLast)) {
    input = view_of(context.memory.temporary<float>(input.shape.count()), sizeof(float), input.shape,
                    Layout::kChannelsLast);
    context.steps.copy(input, convolution.input);
  }
  simd::Winograd job = {convolution.batch(),
                        convolution.channels(),
                        convolution.filters(),
                        convolution.window.axes[1],
                        convolution.window.axes[2],
                        input.data.as<float>(),
                        nullptr,
                        epilogue};
  job.weights =
      context.memory.derive<float>(Constancy::kWeight, job.packed_size(),
                                   [job, bank = convolution.weights.data](Step step, float* packed) {
                                     job.pack(step.open(bank), packed);
                                   });
  const Handle<float> workspace =
      context.memory.temporary<float>(job.workspace_size(context.steps.threads()));
  context.steps.run([=](Step step) { job.run(step, step.open(workspace)); });
}

template <const Declaration& kKernel>
void conv(Context& context) {
  const Tensor& weights = context.inputs.to_pack(1);
  const Convolution convolution = convolution_of(context, context.inputs.tensor(0).view(), weights);
  Fusion fusion(context, common_type(context), convolution.output_shape(), Layout::kChannelsLast,
                convolution.filters());
  if (context.inputs.has(2)) fusion.add(context.inputs.plain(2));
  bool curved = false;
  if constexpr (kKernel.id == "MsFusedConv") {
    if (context.inputs.has(3)) fusion.add_residual(context.inputs.laid_out(3, Layout::kChannelsLast));
    curved = !fuse_activation(context, fusion);
  }
  if (!curved) fusion.absorb_followers();
  if (!curved && built_with(Extra::kFastPaths)) fusion.absorb_curve();
  constexpr bool kHasWinograd = built_with(Extra::kFastPaths) && enabled(kKernel, Feature::kDense3X3);

  constexpr bool kHasGroups = enabled(kKernel, Feature::kGrouped);
  constexpr bool kHasCurves = enabled(kKernel, Feature::kCurvedActivation);
  if (kHasGroups && convolution.is_depthwise()) {
    convolve_depthwise(context, convolution, fusion.finish());
  } else if (kHasWinograd && weights.constancy == Constancy::kWeight && weights.lies(Layout::kPlain) &&
             suits_winograd(context.attributes, weights.shape)) {
    convolve_by_winograd(context, convolution, fusion.finish());
  } else {
    convolve(context, convolution, fusion.finish());
  }
  if (kHasCurves && curved) apply_curved_activation(context, fusion.result());
}

}  // namespace

OPKILN_KERNEL(Conv, conv<kConv>);
OPKILN_KERNEL(MsFusedConv, conv<kMsFusedConv>);

}  // namespace opkiln
