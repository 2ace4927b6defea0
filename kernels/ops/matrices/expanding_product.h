// A product with weights that stay as the model has them, and become floats a piece at a time.
#pragma once

#include <algorithm>

#include "base/step.h"
#include "ops/shared/float_rows.h"

namespace opkiln {

// result = rows × weightsᵀ. `expand(column, first, count, buffer)` returns the weights of one column of the
// result from depth `first` on, as floats. It may put them in `buffer`.
template <class Expand>
void multiply_expanding(Step step, const float* rows, int64_t count, int64_t depth, int64_t columns,
                        float* result, const Expand& expand) {
  static constexpr int64_t kPiece = 1024;
  step.parallel_for(columns, depth * (count + 4) / 8 + 1, [&](Step, int64_t first, int64_t last) {
    float buffer[kPiece];
    for (int64_t column = first; column < last; ++column) {
      for (int64_t row = 0; row < count; ++row) result[row * columns + column] = 0;
      for (int64_t k = 0; k < depth; k += kPiece) {
        const int64_t length = std::min(depth - k, kPiece);
        const float* weights = expand(column, k, length, buffer);
        for (int64_t row = 0; row < count; ++row)
          result[row * columns + column] += dot_product(rows + row * depth + k, weights, length);
      }
    }
  });
}

}  // namespace opkiln
