#include "ops/convolution/depthwise.h"

#include <algorithm>

namespace opkiln {

int64_t depthwise_pixel_stride(const Convolution& convolution) {
  return std::max<int64_t>(convolution.groups, simd::lanes());
}

void convolve_depthwise(Context& context, const Convolution& convolution, const PlannedEpilogue& epilogue,
                        Stager stage, Source<float> weights, ConvolveDepthwise convolve) {
  if (convolution.output_shape().count() == 0) return;
  const View& input = convolution.input;
  const int64_t stride = depthwise_pixel_stride(convolution);
  Shape shape = input.shape;
  shape[1] = stride;
  View image = view_of(input.data, sizeof(float), shape, Layout::kChannelsLast);
  if (input.element_size != sizeof(float) || stride != convolution.groups ||
      !input.lies(Layout::kChannelsLast)) {
    // The spare lanes of a narrow image must stay zero, as garbage could be slow to multiply.
    const Handle<float> memory = stride == convolution.groups ? context.memory.temporary<float>(shape.count())
                                                              : context.memory.scratch<float>(shape.count());
    image.data = memory.as<char>();
    stage(image.slice(1, 0, convolution.groups), input);
  }
  context.steps.run([=, pixels = image.data.as<float>(), images = shape[0] * shape[2],
                     channels = convolution.groups, height = convolution.window.axes[1],
                     width = convolution.window.axes[2]](Step step) {
    convolve(step, {step.open(pixels), step.open(weights), images, channels, stride, height, width,
                    open(step, epilogue)});
  });
}

Source<float> depthwise_weights(Context& context, const Convolution& convolution) {
  return depthwise_weights(context, convolution, [](Step, const char* weight, int64_t) {
    float value = 0;
    std::memcpy(&value, weight, sizeof value);
    return value;
  });
}

void convolve_depthwise(Context& context, const Convolution& convolution, const PlannedEpilogue& epilogue,
                        ConvolveDepthwise convolve) {
  convolve_depthwise(
      context, convolution, epilogue, [&](const View& to, const View& from) { context.steps.copy(to, from); },
      depthwise_weights(context, convolution), convolve);
}

void describe_depthwise(Context& context, const Convolution& convolution, const OutputStage& stage) {
  const auto lower = [](Context& later, const Description& self) {
    const auto& work = static_cast<const DepthwiseWork&>(self);
    convolve_depthwise(later, work.convolution, work.stage.epilogue, work.convolve);
  };
  context.steps.describe(
      DepthwiseWork{{{{Description::Kind::kDepthwise, "depthwise", lower}, stage}, convolution},
                    depthwise_weights,
                    simd::convolve});
}

}  // namespace opkiln
