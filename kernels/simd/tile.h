// The end of every microkernel: a tile of sums goes through the epilogue to memory.
#pragma once

#include "simd/epilogue.h"
#include "simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

// Finishes one vector's width of columns, or fewer, for any epilogue. `sums` has a vector for each row.
void finish_strip(const Epilogue& epilogue, const void* sums, bool integer_sums, int64_t row, int rows,
                  int64_t column, int columns);

// Touches only the lanes of `first`, a mask from FirstN; the others are zero.
HWY_INLINE FloatVector load_first(const float* from, hn::Mask<Floats> first) {
  const Floats d;
#if HWY_TARGET <= HWY_AVX2
  return MaskedLoad(first, d, from);
#else
  HWY_ALIGN float lanes[kLanes] = {};
  for (size_t i = CountTrue(d, first); i-- > 0;) lanes[i] = from[i];
  return Load(d, lanes);
#endif
}

// Keeps a NaN on every target.
HWY_INLINE FloatVector clamp(FloatVector x, FloatVector low, FloatVector high) {
  return hn::Min(high, hn::Max(low, x));
}

HWY_INLINE FloatVector leak(FloatVector x, FloatVector slope) {
  return hn::IfThenElse(hn::Lt(x, hn::Zero(Floats())), hn::Mul(x, slope), x);
}

// The common case without leaving the registers: a whole strip, from float sums to float.
template <int kRows>
HWY_INLINE void finish_whole_strip(const Epilogue& epilogue, const FloatVector (&sums)[kRows], int64_t row,
                                   int64_t column) {
  const Floats d;
  const FloatVector scale = epilogue.scale != nullptr ? LoadU(d, epilogue.scale + column) : Set(d, 1);
  const FloatVector shift = epilogue.shift != nullptr ? LoadU(d, epilogue.shift + column) : Zero(d);
  const int64_t stride = epilogue.row_stride;
  const int64_t corner = row * stride + column;
  FloatVector y[kRows];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) y[r] = MulAdd(sums[r], scale, shift);
  if (const float* residual = epilogue.residual) {
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) y[r] = Add(y[r], LoadU(d, residual + corner + r * stride));
  }
  const FloatVector low = Set(d, epilogue.low);
  const FloatVector high = Set(d, epilogue.high);
  float* result = static_cast<float*>(epilogue.result) + corner;
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) StoreU(clamp(y[r], low, high), d, result + r * stride);
}

HWY_INLINE bool is_common(const Epilogue& epilogue) {
  return epilogue.type == kFloat && epilogue.slope == nullptr;
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
