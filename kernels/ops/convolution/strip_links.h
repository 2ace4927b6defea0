// Two-dimensional convolutions as links of a chain of Strips. They ignore an epilogue's result.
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

// The same with weights from depthwise_weights(), after a link that gives channels-last floats.
void add_depthwise(Context& context, Strips& strips, const Convolution& convolution, Source<float> weights,
                   const simd::Epilogue& epilogue);

}  // namespace opkiln
