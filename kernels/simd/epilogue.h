#pragma once

#include <cstdint>
#include <limits>

#include "base/step.h"
#include "simd/curve.h"
#include "types/element_type.h"

namespace opkiln::simd {

template <class T>
using Pointer = T*;

// What happens to the sums of a matrix product or a convolution on their way to memory, in this order.
// Arrays have an entry for each column, and what is null is skipped. `Ref` is Pointer, or Handle in a plan.
template <template <class> class Ref>
struct BasicEpilogue {
  Ref<const int32_t> integer_bias = nullptr;  // Only for integer sums.
  Ref<const float> scale = nullptr;
  Ref<const float> shift = nullptr;
  Ref<const float> residual = nullptr;  // A matrix that lies as the result does. It may be the result itself.
  Ref<const float> slope = nullptr;     // Multiplies what is negative.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  Curve curve = {};

  // kFloat; kInt32, for integer sums as they are; or kInt8 or kUint8, rounded and moved by `zero_point`.
  ElementType type = kFloat;
  int32_t zero_point = 0;
  Ref<void> result = nullptr;
  int64_t row_stride = 0;  // In elements.

  // The same for the part of the result that starts at a row and a column.
  BasicEpilogue from(int64_t row, int64_t column) const {
    BasicEpilogue part = *this;
    const int64_t corner = row * row_stride + column;
    if (integer_bias != nullptr) part.integer_bias += column;
    if (scale != nullptr) part.scale += column;
    if (shift != nullptr) part.shift += column;
    if (slope != nullptr) part.slope += column;
    if (residual != nullptr) part.residual += corner;
    part.result = bytes_of(result) + corner * (type == kInt8 || type == kUint8 ? 1 : 4);
    return part;
  }

 private:
  static char* bytes_of(void* memory) { return static_cast<char*>(memory); }
  static Handle<char> bytes_of(Handle<void> memory) { return memory.as<char>(); }
};
using Epilogue = BasicEpilogue<Pointer>;

// Takes dense rows of float sums, `row_stride` long, through an epilogue.
void finish_rows(const Epilogue& epilogue, const float* sums, int64_t rows);

}  // namespace opkiln::simd
