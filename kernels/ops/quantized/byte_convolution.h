// Convolutions of 8-bit tensors, whose weights stay bytes.
#pragma once

#include "ops/convolution/convolution.h"
#include "ops/quantized/quantized.h"

namespace opkiln {

struct ByteConvolutionWork : ProductWork {
  static constexpr Kinds kKinds = Kind::kByteDepthwise;

  Convolution convolution;
  Tensor zero_point;  // Of the input.
  ByteWeights weights;
  bool is_symmetric;
};

// The two ways to lower it. The second computes in float.
void convolve_bytes(Context& context, const Description& self);
void convolve_bytes_depthwise(Context& context, const Description& self);

Source<float> depthwise_weights(Context& context, const ByteConvolutionWork& work);

// Whether the weights' zero points are constant, and in the middle of their range. It reads a parameter.
bool has_symmetric_weights(Context& context, int weights_index, int zero_point_index);

// Where an operator has its inputs. The image is always the first.
struct ByteConvolutionInputs {
  int zero_point, weights, weight_zero_point;
};

template <bool kHasGroups>
void describe_byte_convolution(Context& context, Convolution convolution, ByteConvolutionInputs inputs,
                               bool is_symmetric, const OutputStage& stage) {
  // A float holds the sum of this many products of 9-bit integers exactly.
  constexpr int64_t kMostExactTaps = (1 << 24) / (255 * 255);
  const ByteWeights weights =
      byte_weights(context, inputs.weights, inputs.weight_zero_point, convolution.filters());
  const Tensor zero_point = zero_point_of(context, inputs.zero_point, context.inputs.value(0).type);
  require(zero_point.count() == 1, "the input needs a single zero point");
  convolution.weight_constancy = weights.constancy;
  Description how = {Description::Kind::kProduct, "8-bit convolution", convolve_bytes};
  if (kHasGroups && convolution.is_depthwise() && convolution.window.taps() <= kMostExactTaps)
    how = {Description::Kind::kByteDepthwise, "8-bit depthwise", convolve_bytes_depthwise};
  context.steps.describe(ByteConvolutionWork{{how, stage}, convolution, zero_point, weights, is_symmetric});
}

}  // namespace opkiln
