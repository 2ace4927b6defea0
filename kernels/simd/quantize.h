#pragma once

#include <cstdint>

namespace opkiln::simd {

// y = round(x / scale) + zero_point, saturated. Ties go to even, and NaN to 0. The quotient must be below
// 2^22.
void quantize(const float* x, int64_t count, float scale, int zero_point, uint8_t* y);

}  // namespace opkiln::simd
