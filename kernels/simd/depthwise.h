#pragma once

#include "simd/epilogue.h"
#include "simd/window_axis.h"

namespace opkiln::simd {

// A two-dimensional convolution of each channel with its own kernel, channels-last.
struct Depthwise {
  const float* input;
  const float* weights;  // By tap, then by channel.
  int64_t batch;
  int64_t channels;
  int64_t pixel_stride;  // Of the input and the weights: the channels, but at least lanes().
  WindowAxis height, width;
  Epilogue epilogue;  // Its rows are pixels. The residual must not be the result.
};

void convolve(Step step, const Depthwise& depthwise);

}  // namespace opkiln::simd
