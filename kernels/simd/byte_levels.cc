#include "simd/byte_levels.h"

#include <cstring>

#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Calls `convert(from, to)` for whole vectors. The last overlaps the one before, if there is one.
template <class From, class To, class Convert>
HWY_INLINE void each_vector(const From* x, int64_t count, To* y, const Convert& convert) {
  if (count == 0) return;
  From few[kLanes] = {};
  To results[kLanes];
  const bool is_short = count < kLanes;
  const From* from = is_short ? static_cast<From*>(std::memcpy(few, x, count * sizeof *x)) : x;
  To* to = is_short ? results : y;
  const int64_t last = HWY_MAX(count - kLanes, 0);
  int64_t next = 0;
  // With four lanes, the loop's own instructions would be a third of all.
  for (; kLanes == 4 && built_with(Extra::kFastPaths) && next + 4 * kLanes < count; next += 4 * kLanes) {
    OPKILN_UNROLL
    for (int i = 0; i < 4 * kLanes; i += kLanes) convert(x + next + i, y + next + i);
  }
  // GCC moves broadcasts only out of a loop that is sure to run.
  do {
    const int64_t at = HWY_MIN(next, last);
    convert(from + at, to + at);
  } while ((next += kLanes) < count);
  if (is_short) std::memcpy(y, results, count * sizeof *y);
}

HWY_INLINE FloatVector widened(const uint8_t* x, const Levels& levels) {
  const int flip = levels.is_signed ? 128 : 0;
  const IntVector flipped = Xor(PromoteTo(Ints(), LoadU(Bytes(), x)), Set(Ints(), flip));
  return Mul(ConvertTo(Floats(), Sub(flipped, Set(Ints(), levels.zero_point + flip))),
             Set(Floats(), levels.scale));
}

HWY_INLINE void store_rounded(FloatVector level, int zero_point, bool is_signed, uint8_t* y) {
  const Epilogue to = {.type = is_signed ? kInt8 : kUint8, .zero_point = zero_point};
  const auto [low, high] = bounds_of(to);
  StoreU(to_bytes(to, Min(IfThenElse(Gt(level, low), level, low), high)), Bytes(), y);
}

}  // namespace

void widen_bytes(const uint8_t* x, int64_t count, Levels levels, float* y) {
  each_vector(x, count, y,
              [=](const uint8_t* from, float* to) HWY_ATTR { StoreU(widened(from, levels), Floats(), to); });
}

void narrow_to_bytes(const float* x, int64_t count, Levels levels, float offset, uint8_t* y) {
  each_vector(x, count, y, [=](const float* from, uint8_t* to) HWY_ATTR {
    const Floats d;
    const FloatVector level = Add(Div(load_floats(from), Set(d, levels.scale)), Set(d, offset));
    store_rounded(level, levels.zero_point, levels.is_signed, to);
  });
}

void rescale_bytes(const uint8_t* x, int64_t count, Levels levels, int zero_point, uint8_t* y) {
  each_vector(x, count, y, [=](const uint8_t* from, uint8_t* to) HWY_ATTR {
    store_rounded(widened(from, levels), zero_point, levels.is_signed, to);
  });
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
