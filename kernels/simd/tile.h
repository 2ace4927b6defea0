// The end of every microkernel: a tile of sums goes through the epilogue to memory.
#pragma once

#include "base/extras.h"
#include "simd/epilogue.h"
#include "simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

// Finishes one vector's width of columns, or fewer, for any epilogue. `sums` has a vector for each row.
void finish_column(const Epilogue& epilogue, const void* sums, bool integer_sums, int64_t row, int rows,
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

// The sum of the lanes of each of four vectors.
HWY_INLINE hn::Vec<hn::Full128<float>> totals_of(const FloatVector (&sums)[4]) {
  const Floats d;
  const hn::Repartition<uint64_t, Floats> pairs;
  const hn::Full128<float> quad;
  const auto ab =
      BitCast(pairs, Add(InterleaveLower(d, sums[0], sums[1]), InterleaveUpper(d, sums[0], sums[1])));
  const auto cd =
      BitCast(pairs, Add(InterleaveLower(d, sums[2], sums[3]), InterleaveUpper(d, sums[2], sums[3])));
  HWY_ALIGN float parts[kLanes];
  Store(Add(BitCast(d, InterleaveLower(pairs, ab, cd)), BitCast(d, InterleaveUpper(pairs, ab, cd))), d,
        parts);
  auto total = Load(quad, parts);
  OPKILN_UNROLL
  for (int i = 4; i < kLanes; i += 4) total = Add(total, Load(quad, parts + i));
  return total;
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

// Whether a part of a vector is stored as quickly as all of it. AVX2's masked stores are slow on AMD's cores.
inline constexpr bool kHasMasks = HWY_TARGET <= HWY_AVX3;

// The lanes of a vector that hold columns: all of them, unless kHasMasks.
struct Columns {
  explicit HWY_INLINE Columns(int64_t count) : mask(FirstN(Floats(), HWY_MIN(count, kLanes))) {}

  HWY_INLINE FloatVector load(const float* from) const {
    return kHasMasks ? load_first(from, mask) : load_floats(from);
  }
  HWY_INLINE void store(FloatVector vector, float* to) const {
    kHasMasks ? BlendedStore(vector, mask, Floats(), to) : StoreU(vector, Floats(), to);
  }

  hn::Mask<Floats> mask;
};

// The common case without leaving the registers: all rows of a strip, from float sums to float.
template <int kRows>
HWY_INLINE void finish_whole_column(const Epilogue& epilogue, const FloatVector (&sums)[kRows], int64_t row,
                                    int64_t column, Columns columns) {
  const Floats d;
  const FloatVector scale = epilogue.scale != nullptr ? columns.load(epilogue.scale + column) : Set(d, 1);
  const FloatVector shift = epilogue.shift != nullptr ? columns.load(epilogue.shift + column) : Zero(d);
  const int64_t stride = epilogue.row_stride;
  const int64_t corner = row * stride + column;
  FloatVector y[kRows];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) y[r] = MulAdd(sums[r], scale, shift);
  if (const float* residual = epilogue.residual) {
    residual += corner;
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r, advance(residual, stride)) y[r] = Add(y[r], columns.load(residual));
  }
  const FloatVector low = Set(d, epilogue.low);
  const FloatVector high = Set(d, epilogue.high);
  float* result = static_cast<float*>(epilogue.result) + corner;
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r, advance(result, stride)) columns.store(clamp(y[r], low, high), result);
}

using Bytes = hn::Rebind<uint8_t, Ints>;

struct Bounds {
  FloatVector low, high;
};

// For bytes they also saturate.
HWY_INLINE Bounds bounds_of(const Epilogue& epilogue) {
  const Floats d;
  const Bounds given = {Set(d, epilogue.low), Set(d, epilogue.high)};
  if (epilogue.type != kInt8 && epilogue.type != kUint8) return given;
  const FloatVector least =
      Set(d, static_cast<float>((epilogue.type == kInt8 ? -128 : 0) - epilogue.zero_point));
  const FloatVector most = Add(least, Set(d, 255));
  return {clamp(given.low, least, most), clamp(given.high, least, most)};
}

// `y` is within those bounds, so adding kRounder leaves its nearest integer in the low bits.
HWY_INLINE hn::Vec<Bytes> to_bytes(const Epilogue& epilogue, FloatVector y) {
  constexpr float kRounder = 0x1.8p23F;
  const IntVector rounded = BitCast(Ints(), Add(y, Set(Floats(), kRounder)));
  return TruncateTo(Bytes(),
                    BitCast(hn::RebindToUnsigned<Ints>(), Add(rounded, Set(Ints(), epilogue.zero_point))));
}

HWY_INLINE bool is_requantization(const Epilogue& epilogue) {
  return (epilogue.type == kInt8 || epilogue.type == kUint8) && epilogue.scale != nullptr &&
         epilogue.residual == nullptr && epilogue.slope == nullptr;
}

HWY_INLINE void store_requantized(const Epilogue& epilogue, const Bounds& bounds, FloatVector sums,
                                  FloatVector scale, FloatVector shift, uint8_t* to) {
  StoreU(to_bytes(epilogue, clamp(MulAdd(sums, scale, shift), bounds.low, bounds.high)), Bytes(), to);
}

// As finish_whole_column, from integer sums to bytes. All lanes hold columns.
template <int kRows>
HWY_INLINE void requantize_column(const Epilogue& epilogue, const Bounds& bounds,
                                  const IntVector (&sums)[kRows], int64_t row, int64_t column) {
  const Floats d;
  const IntVector bias =
      epilogue.integer_bias != nullptr ? load_words(epilogue.integer_bias + column) : Zero(Ints());
  const FloatVector scale = load_floats(epilogue.scale + column);
  const FloatVector shift = epilogue.shift != nullptr ? load_floats(epilogue.shift + column) : Zero(d);
  uint8_t* result = static_cast<uint8_t*>(epilogue.result) + row * epilogue.row_stride + column;
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r, advance(result, epilogue.row_stride))
    store_requantized(epilogue, bounds, ConvertTo(d, Add(sums[r], bias)), scale, shift, result);
}

HWY_INLINE bool is_common(const Epilogue& epilogue) {
  return epilogue.type == kFloat && epilogue.slope == nullptr;
}

// finish_column for float sums in registers, which they do not leave in the common case.
template <int kRows>
HWY_INLINE void finish_any_column(const Epilogue& epilogue, const FloatVector (&sums)[kRows], int64_t row,
                                  int rows, int64_t column, int columns) {
  if (built_with(Extra::kFastPaths) && is_common(epilogue) && rows == kRows &&
      (kHasMasks || columns == kLanes))
    return finish_whole_column(epilogue, sums, row, column, Columns(columns));
  HWY_ALIGN float spilled[kRows * kLanes];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) Store(sums[r], Floats(), spilled + r * kLanes);
  finish_column(epilogue, spilled, false, row, rows, column, columns);
}

// The epilogue's last stage, for a part of the result that has been stored and is still in the cache.
void apply_curve(const Epilogue& epilogue, int64_t row, int64_t rows, int64_t column, int64_t columns);

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
