// Two-dimensional convolutions as links of a BandChain. They ignore an epilogue's result.
#pragma once

#include "ops/convolution/convolution.h"
#include "passes/band_chain.h"
#include "simd/depthwise.h"

namespace opkiln {

// A link that gives dense channels-last rows, with zeros around them.
void add_padding(Context& context, BandChain& chain, const View& input, int64_t top, int64_t height,
                 int64_t left, int64_t width);

// Of one group.
void add_convolution(Context& context, BandChain& chain, const Convolution& convolution,
                     const PlannedEpilogue& epilogue);

// With at least a vector of channels, after a link that gives channels-last floats. `convolve` is
// simd::convolve.
void add_depthwise(Context& context, BandChain& chain, const Convolution& convolution, Source<float> weights,
                   const PlannedEpilogue& epilogue, void (*convolve)(Step, const simd::Depthwise&));

}  // namespace opkiln
