// The end of every microkernel: a tile of sums goes through the epilogue to memory.
#pragma once

#include "base/extras.h"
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
#if defined(__aarch64__)  // Where Highway's Min and Max prefer the number.
  return FloatVector(vminq_f32(high.raw, vmaxq_f32(low.raw, x.raw)));
#else
  return hn::Min(high, hn::Max(low, x));
#endif
}

HWY_INLINE FloatVector leak(FloatVector x, FloatVector slope) {
  return hn::IfThenElse(hn::Lt(x, hn::Zero(Floats())), hn::Mul(x, slope), x);
}

// The common case without leaving the registers: a whole strip, from float sums to float.
template <int kRows>
HWY_INLINE void finish_whole_strip(const Epilogue& epilogue, const FloatVector (&sums)[kRows], int64_t row,
                                   int64_t column) {
  const Floats d;
  const FloatVector scale = epilogue.scale != nullptr ? LoadU(d, opened(epilogue.scale) + column) : Set(d, 1);
  const FloatVector shift = epilogue.shift != nullptr ? LoadU(d, opened(epilogue.shift) + column) : Zero(d);
  const int64_t stride = epilogue.row_stride;
  const int64_t corner = row * stride + column;
  FloatVector y[kRows];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) y[r] = MulAdd(sums[r], scale, shift);
  if (const float* residual = opened(epilogue.residual)) {
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) y[r] = Add(y[r], LoadU(d, residual + corner + r * stride));
  }
  const FloatVector low = Set(d, epilogue.low);
  const FloatVector high = Set(d, epilogue.high);
  float* result = static_cast<float*>(opened(epilogue.result)) + corner;
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) StoreU(clamp(y[r], low, high), d, result + r * stride);
}

using Bytes = hn::Rebind<uint8_t, Ints>;

// `y` is clamped, so adding kRounder leaves its nearest integer in the low bits. Signed bytes saturate as
// unsigned ones 128 higher.
HWY_INLINE hn::Vec<Bytes> to_bytes(const Epilogue& epilogue, FloatVector y) {
  constexpr float kRounder = 0x1.8p23F;
  constexpr int32_t kRounderBits = 0x4b400000;
  const int sign = epilogue.type == kInt8 ? 128 : 0;
  const IntVector rounded = BitCast(Ints(), Add(y, Set(Floats(), kRounder)));
  const IntVector moved = Add(rounded, Set(Ints(), epilogue.zero_point + sign - kRounderBits));
  return Xor(DemoteTo(Bytes(), moved), Set(Bytes(), sign));
}

HWY_INLINE bool is_requantization(const Epilogue& epilogue) {
  return (epilogue.type == kInt8 || epilogue.type == kUint8) && epilogue.scale != nullptr &&
         epilogue.residual == nullptr && epilogue.slope == nullptr;
}

HWY_INLINE bool is_common(const Epilogue& epilogue) {
  return epilogue.type == kFloat && epilogue.slope == nullptr;
}

// finish_strip for float sums in registers, which they do not leave in the common case.
template <int kRows>
HWY_INLINE void finish_any_strip(const Epilogue& epilogue, const FloatVector (&sums)[kRows], int64_t row,
                                 int rows, int64_t column, int columns) {
  if (built_with(Extra::kFastPaths) && is_common(epilogue) && rows == kRows && columns == kLanes)
    return finish_whole_strip(epilogue, sums, row, column);
  HWY_ALIGN float spilled[kRows * kLanes];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) Store(sums[r], Floats(), spilled + r * kLanes);
  finish_strip(epilogue, spilled, false, row, rows, column, columns);
}

// The epilogue's last stage, for a part of the result that has been stored and is still in the cache.
void apply_curve(const Epilogue& epilogue, int64_t row, int64_t rows, int64_t column, int64_t columns);

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
