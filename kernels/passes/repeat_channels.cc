// A convolution with a few filters for each single channel is depthwise, once each channel is repeated for
// its filters.
#include "ops/convolution/depthwise.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

// Its input is not yet in place.
Convolution with_repeated_channels(Convolution convolution) {
  convolution.groups = convolution.input.shape[1] = convolution.filters();
  return convolution;
}

void lower(Context& context, const Description& self) {
  const auto& work = static_cast<const ConvolutionWork&>(self);
  const View& given = work.convolution.input;
  const int64_t times = work.convolution.filters() / given.shape[1];
  Convolution repeated = with_repeated_channels(work.convolution);
  View& image = repeated.input;
  image = view_of(context.memory.temporary<float>(image.shape.count()), sizeof(float), image.shape,
                  Layout::kChannelsLast);
  for (int64_t i = 0; i < times; ++i) context.steps.copy(image.slice(1, i, given.shape[1], times), given);
  convolve_depthwise(context, repeated, work.stage.epilogue);
}

void choose_all(Plan& plan) {
  constexpr int kMostTimes = 8;
  for (const Task* task : plan.stretch()) {
    auto* work = task->as<ConvolutionWork>();
    if (work == nullptr || work->kind != Description::Kind::kConvolution) continue;
    const Convolution& convolution = work->convolution;
    if (convolution.groups == 1 || convolution.groups != convolution.channels() ||
        convolution.filters() > kMostTimes * convolution.groups ||
        !with_repeated_channels(convolution).is_depthwise())
      continue;
    work->method = "depthwise on repeated channels";
    work->lower = lower;
  }
}

}  // namespace

OPKILN_PASS(repeat_channels, "depth multipliers", "Conv:depth-multiplier|MsFusedConv:depth-multiplier",
            choose_all)

}  // namespace opkiln
