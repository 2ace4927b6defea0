// Products of 8-bit matrices. Both have their zero points subtracted and are held as int16, which multiplies
// in pairs without the saturation of AVX2's byte multiply. A word of a Product is thus two elements.
#pragma once

#include "simd/byte_matrix.h"
#include "simd/gemm.h"

namespace opkiln::simd {

// Rows of A are padded to whole words. The padding may hold anything, as B's is zero.
constexpr int64_t words_for(int64_t elements) { return (elements + 1) / 2; }

int64_t packed_integer_size(int64_t words, int64_t columns);

// As pack(). `first` and `count` are in elements, `words` is the depth.
void pack_integers(const ByteMatrix& b, int64_t first, int64_t count, int64_t words, int64_t columns,
                   float* packed);

void multiply_integers(Step step, const Product& product);

}  // namespace opkiln::simd
