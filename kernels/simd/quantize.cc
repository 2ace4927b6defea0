#include "simd/quantize.h"

#include <cstring>

#include "simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

HWY_NOINLINE void quantize_vectors(const float* x, int64_t count, float scale, int zero_point, uint8_t* y) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  constexpr int32_t kRounderBits = 0x4b400000;
  const Floats d;
  const hn::Rebind<uint8_t, Ints> bytes;
  const FloatVector low = Set(d, static_cast<float>(-zero_point));
  for (int64_t i = 0; i < count; i += kLanes) {
    const FloatVector level = Div(LoadU(d, x + i), Set(d, scale));
    const FloatVector rounded = Add(IfThenElse(Gt(level, low), level, low), Set(d, kRounder));
    StoreU(DemoteTo(bytes, Add(BitCast(Ints(), rounded), Set(Ints(), zero_point - kRounderBits))), bytes,
           y + i);
  }
}

}  // namespace

void quantize(const float* x, int64_t count, float scale, int zero_point, uint8_t* y) {
  const int64_t whole = count / kLanes * kLanes;
  quantize_vectors(x, whole, scale, zero_point, y);
  if (whole == count) return;
  float last[kLanes] = {};
  uint8_t results[kLanes];
  std::memcpy(last, x + whole, (count - whole) * sizeof(float));
  quantize_vectors(last, kLanes, scale, zero_point, results);
  std::memcpy(y + whole, results, count - whole);
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
