#pragma once

#include <cstdint>
#include "base/function_ref.h"

namespace opkiln::simd {

// 8-bit weights as a model has them.
struct ByteMatrix {
  const uint8_t* data;
  bool is_signed;
  int64_t row_stride, column_stride;
  const int32_t* zero_points;  // One for each column.
  // In place of the stride. A negative offset is a row of padding.
  const FunctionRef<int64_t(int64_t row)>* row_offset = nullptr;

  // Unsigned weights become signed ones 128 lower, and so do their zero points.
  uint8_t flip() const { return is_signed ? 0 : 128; }
  int32_t signed_zero_point(int64_t column) const { return zero_points[column] - flip(); }
};

}  // namespace opkiln::simd
