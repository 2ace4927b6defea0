// Products of quantised rows with a matrix of 8-bit weights, which give floats.
#pragma once

#include "runtime/context.h"
#include "simd/byte_gemm.h"

namespace opkiln {

// The scale and the zero point of each column of each matrix in a stack.
struct ByteColumns {
  int weights_input;
  const float* scales;
  const int32_t* zero_points;
  Constancy constancy;  // Of these and the weights.
};

// The weights are a stack [matrix, depth, column], or a lone matrix. The scales and the optional zero points
// are parameters: one for each matrix, or for each of its columns.
ByteColumns read_byte_columns(Context& context, int weights_input, int scale_input, int zero_point_input);

struct PackedBytes {
  Source<float> packed;
  const float* scales;  // One for each column.
  int64_t depth, columns;

  // Of a row of A, once it is staged.
  int64_t row_bytes() const { return simd::ByteProducts::best().row_bytes(depth); }
  void stage(const uint8_t* row, bool is_signed, int zero_point, char* staged) const;

  // The epilogue's scale is the caller's to make from `scales`.
  void multiply(Step step, const char* staged, int64_t rows, const simd::Epilogue& epilogue) const;
};

// Packs matrix `index` of the stack.
PackedBytes pack_bytes(Context& context, const ByteColumns& all, int index = 0);

}  // namespace opkiln
