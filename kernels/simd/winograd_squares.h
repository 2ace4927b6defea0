#pragma once

#include "simd/winograd.h"

namespace opkiln::simd {

// For 3x3 kernels without dilation. A tile of 4x4 outputs takes 36 multiplications in place of 144, and one
// of 2x2 takes 16 in place of 36. The larger makes the weights 4 times as large, which only pays while they
// stay in a cache. The choice goes by the weights alone, as they are transformed only once.
Winograd::Method method_for_squares(int64_t channels, int64_t filters);

}  // namespace opkiln::simd
