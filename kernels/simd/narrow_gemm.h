// Float products whose weights stay narrow in memory, and are widened in registers. The functions are as
// those of gemm.h, and strides are in elements.
#pragma once

#include "simd/byte_matrix.h"
#include "simd/gemm.h"

namespace opkiln::simd {

// Weights of type float16.
int64_t packed_half_size(int64_t depth, int64_t columns);
void pack_halves(const char* b, int64_t row_stride, int64_t column_stride, int64_t depth, int64_t columns,
                 float* packed);
void multiply_halves(Step step, const Product& product);

// Bytes with a zero point and a scale for each column.
int64_t packed_scaled_size(int64_t depth, int64_t columns);
void pack_scaled(const ByteMatrix& b, const float* scales, int64_t depth, int64_t columns, float* packed);
void multiply_scaled(Step step, const Product& product);

}  // namespace opkiln::simd
