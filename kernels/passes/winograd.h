// What the passes for Winograd's method share; see simd/winograd.h.
#pragma once

#include "ops/convolution/convolution.h"
#include "simd/winograd.h"

namespace opkiln {

void convolve_by_winograd(Context& context, const ConvolutionWork& work,
                          const simd::Winograd::Method& method);

}  // namespace opkiln
