// One row times a matrix where it lies, for a matrix that is used too few times to repay packing.
#pragma once

#include <cstdint>

namespace opkiln::simd {

// Element (k, n) is at `b[k * row_stride + n * column_stride]`, and one of the two strides is 1.
void multiply_thinly(const float* row, const float* b, int64_t row_stride, int64_t column_stride,
                     int64_t depth, int64_t columns, float* result);

// Packing a matrix costs about as much as multiplying it with this many rows.
inline constexpr int64_t kMostThinRows = 4;

}  // namespace opkiln::simd
