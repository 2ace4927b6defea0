#include "passes/winograd.h"

namespace opkiln {

void convolve_by_winograd(Context& context, const ConvolutionWork& work,
                          const simd::Winograd::Method& method) {
  const Convolution& convolution = work.convolution;
  if (convolution.output_shape().count() == 0) return;
  View input = convolution.input;
  if (!input.lies(Layout::kChannelsLast)) {
    input = view_of(context.memory.temporary<float>(input.shape.count()), sizeof(float), input.shape,
                    Layout::kChannelsLast);
    context.steps.copy(input, convolution.input);
  }
  const simd::Winograd shapes = {method,
                                 convolution.batch(),
                                 convolution.channels(),
                                 convolution.filters(),
                                 convolution.window.axes[1],
                                 convolution.window.axes[2]};
  const Source<float> weights =
      context.memory.pack<float>(Constancy::kWeight, shapes.packed_size(),
                                 [shapes, bank = convolution.weights.data](Step step, float* packed) {
                                   shapes.method.pack(shapes, step.open(bank), packed);
                                 });
  const Handle<float> memory =
      context.memory.temporary<float>(shapes.workspace_size(context.steps.threads()));
  context.steps.run([=, pixels = input.data.as<float>(), epilogue = work.stage.epilogue](Step step) {
    simd::Winograd job = shapes;
    job.input = step.open(pixels);
    job.weights = step.open(weights);
    job.epilogue = open(step, epilogue);
    job.run(step, step.open(memory));
  });
}

}  // namespace opkiln
