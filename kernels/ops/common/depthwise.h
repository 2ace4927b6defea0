#pragma once

#include "ops/common/convolution.h"

namespace opkiln {

int64_t depthwise_pixel_stride(const Convolution& convolution);
void record_depthwise(Context& context, const Convolution& convolution, const simd::Epilogue& epilogue,
                      Stager stage, const float* weights);

// Records a convolution for which is_depthwise() holds. It computes in float: `stage` converts an input that
// is not already a channels-last image of floats, and `weight_at(address, channel)` converts one weight.
template <class WeightAt>
void convolve_depthwise(Context& context, const Convolution& convolution, const simd::Epilogue& epilogue,
                        Stager stage, const WeightAt& weight_at) {
  constexpr uint64_t kDepthwiseKey = uint64_t{1} << 62;
  const int64_t stride = depthwise_pixel_stride(convolution);
  const int64_t taps = convolution.window.taps();
  const auto pack = [=](float* packed) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      const char* first = convolution.weights.data + convolution.weight_offset(tap);
      for (int64_t channel = 0; channel < convolution.groups; ++channel) {
        packed[tap * stride + channel] = weight_at(first + channel * convolution.weights.strides[0], channel);
      }
    }
  };
  record_depthwise(context, convolution, epilogue, stage,
                   context.derive<float>(convolution.weight_constancy, convolution.key | kDepthwiseKey,
                                         taps * stride, pack));
}

// The same for floats throughout.
void convolve_depthwise(Context& context, const Convolution& convolution, const simd::Epilogue& epilogue);

}  // namespace opkiln
