#pragma once

#include <cstdint>

namespace opkiln::simd {

// Steps are in bytes.
struct StridedMatrix {
  char* data;
  int64_t row_step, column_step;
};

// Copies, fills or transposes, as the steps have it. Elements are of 1, 2, 4, 8 or 16 bytes.
void copy_matrix(int element_size, int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from);

}  // namespace opkiln::simd
