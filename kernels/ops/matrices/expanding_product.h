// A product with weights that stay as the model has them, and become floats a piece at a time.
#pragma once

#include <algorithm>

#include "base/step.h"
#include "simd/thin_products.h"

namespace opkiln {

// result = rows × weightsᵀ. `expand(column, first, count, floats)` gives the weights of one column of the
// result, from depth `first` on.
template <class Expand>
void multiply_expanding(Step step, const float* rows, int64_t count, int64_t depth, int64_t columns,
                        float* result, const Expand& expand) {
  static constexpr int64_t kDepth = 512, kColumns = 8;
  const auto multiply = [&](Step, int64_t first, int64_t last) {
    alignas(64) float piece[kColumns * kDepth];
    for (int64_t column = first * kColumns; column < std::min(last * kColumns, columns); column += kColumns) {
      const int64_t width = std::min(columns - column, kColumns);
      for (int64_t k = 0; k == 0 || k < depth; k += kDepth) {
        const int64_t length = std::min(depth - k, kDepth);
        for (int64_t i = 0; i < width; ++i) expand(column + i, k, length, piece + i * kDepth);
        for (int64_t row = 0; row < count; ++row) {
          float *to = result + row * columns + column, more[kColumns];
          simd::multiply_thinly(rows + row * depth + k, piece, 1, kDepth, length, width, k == 0 ? to : more);
          for (int64_t i = 0; k != 0 && i < width; ++i) to[i] += more[i];
        }
      }
    }
  };
  step.parallel_for((columns + kColumns - 1) / kColumns, depth * (count + 4) + 1, multiply);
}

}  // namespace opkiln
