#pragma once

#include "simd/winograd.h"

namespace opkiln::simd {

// For kernels of up to 7 taps in one row or one column. A tile takes 8 multiplications, and has 9 outputs
// less the taps: with 5 taps it takes 8 in place of 20.
Winograd::Method method_for_lines(int64_t kernel_height, int64_t kernel_width);

}  // namespace opkiln::simd
