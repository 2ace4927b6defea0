#pragma once

#include "ops/convolution/convolution.h"
#include "simd/depthwise.h"

namespace opkiln {

using ConvolveDepthwise = void (*)(Step, const simd::Depthwise&);

int64_t depthwise_pixel_stride(const Convolution& convolution);

// The weights as simd::Depthwise wants them. `weight_at(step, address, channel)` converts one to float.
template <class WeightAt>
Source<float> depthwise_weights(Context& context, const Convolution& convolution, const WeightAt& weight_at) {
  const int64_t stride = depthwise_pixel_stride(convolution);
  const int64_t taps = convolution.window.taps();
  const auto pack = [=](Step step, float* packed) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      const char* first = step.open(convolution.weights.data) + convolution.weight_offset(tap);
      for (int64_t channel = 0; channel < convolution.groups; ++channel) {
        packed[tap * stride + channel] =
            weight_at(step, first + channel * convolution.weights.strides[0], channel);
      }
    }
  };
  return context.memory.pack<float>(convolution.weight_constancy, taps * stride, pack, convolution.part);
}

// Records a convolution for which is_depthwise() holds. It computes in float: `stage` converts an input that
// is not already a channels-last image of floats.
void convolve_depthwise(Context& context, const Convolution& convolution, const PlannedEpilogue& epilogue,
                        Stager stage, Source<float> weights, ConvolveDepthwise convolve);

// The same two for floats throughout.
Source<float> depthwise_weights(Context& context, const Convolution& convolution);
void convolve_depthwise(Context& context, const Convolution& convolution, const PlannedEpilogue& epilogue,
                        ConvolveDepthwise convolve = simd::convolve);

// It names its code, so that a pass can call that without linking it, or choose other code.
struct DepthwiseWork : ConvolutionWork {
  static constexpr Kinds kKinds = Kind::kDepthwise;

  Source<float> (*pack)(Context&, const Convolution&);
  ConvolveDepthwise convolve;
};

void describe_depthwise(Context& context, const Convolution& convolution, const OutputStage& stage);

}  // namespace opkiln
