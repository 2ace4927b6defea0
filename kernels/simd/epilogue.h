#pragma once

#include <cstdint>
#include <limits>

#include "base/step.h"
#include "types/element_type.h"

namespace opkiln::simd {

// What happens to the sums of a matrix product or a convolution on their way to memory, in this order.
// Arrays have an entry for each column, and what is null is skipped.
struct Epilogue {
  Source<int32_t> integer_bias = nullptr;  // Only for integer sums.
  Source<float> scale = nullptr;
  Source<float> shift = nullptr;
  Source<float> residual = nullptr;  // A matrix that lies as the result does. It may be the result itself.
  Source<float> slope = nullptr;     // Multiplies what is negative.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  // Changes floats in place. Only multiply() and the convolutions apply it.
  void (*curve)(float* elements, int64_t count) = nullptr;

  // kFloat; kInt32, for integer sums as they are; or kInt8 or kUint8, rounded and moved by `zero_point`.
  ElementType type = kFloat;
  int32_t zero_point = 0;
  Handle<void> result = nullptr;
  int64_t row_stride = 0;  // In elements.

  // The same for the part of the result that starts at a row and a column.
  Epilogue from(int64_t row, int64_t column) const;
};

// Takes dense rows of float sums, `row_stride` long, through an epilogue.
void finish_rows(Step step, const Epilogue& epilogue, Source<float> sums, int64_t rows);

}  // namespace opkiln::simd
