// Two-dimensional float convolutions as links of a chain of Strips. Their epilogues have no result yet.
#pragma once

#include "ops/convolution/convolution.h"
#include "ops/shared/strips.h"

namespace opkiln {

// Of one group.
void add_convolution(Context& context, Strips& strips, const Convolution& convolution,
                     const simd::Epilogue& epilogue);

// With at least a vector of channels.
void add_depthwise(Context& context, Strips& strips, const Convolution& convolution,
                   const simd::Epilogue& epilogue);

}  // namespace opkiln
