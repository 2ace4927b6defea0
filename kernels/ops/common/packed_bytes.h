// Products of quantised rows with a matrix of 8-bit weights, which give floats.
#pragma once

#include "runtime/context.h"
#include "simd/integer_gemm.h"

namespace opkiln {

struct PackedBytes {
  const float* packed;
  const float* scales;  // One for each column.
  int64_t depth, columns;

  // Elements of a row of A, which are int16 with their zero point subtracted.
  int64_t row_size() const { return 2 * simd::words_for(depth); }

  // The epilogue's scale is the caller's to make from `scales`.
  void multiply(const int16_t* a, int64_t rows, const simd::Epilogue& epilogue, ThreadPool* pool) const;
};

// Packs matrix `index` of a stack [matrix, depth, column], or a lone one. The scales and the optional zero
// points are one for each matrix, or for each of its columns; the caller has read() them.
PackedBytes pack_bytes(Context& context, int weights_input, int scale_input, int zero_point_input,
                       int64_t index = 0);

}  // namespace opkiln
