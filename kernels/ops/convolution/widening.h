// A convolution with few filters leaves most lanes of a vector idle. Neighbouring pixels of its channels-last
// result lie as the filters of one pixel would, so it equals a convolution with several times the filters and
// the stride, whose kernel is a little wider.
#pragma once

#include "ops/convolution/convolution.h"

namespace opkiln {

// From the dimensions of the weights, for a convolution of one group.
inline bool has_few_filters(std::span<const int64_t> weights) {
  return weights.size() > 2 && weights.front() <= 8 && weights.back() >= 3;
}

// Changes both, if that is quicker. The weights must be constant, and stay for later traces.
void widen(Context& context, Convolution& convolution, simd::Epilogue& epilogue);

}  // namespace opkiln
