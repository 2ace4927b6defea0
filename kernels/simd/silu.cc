#include "simd/silu.h"

#include <cstring>

#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// One vector is a chain of 50 cycles, and a core finds too few others to do meanwhile unless they alternate.
constexpr int kChains = 4;
constexpr int kStep = kChains * kLanes;

template <class Operation>
HWY_INLINE void each_chain(const Operation& operation) {
  OPKILN_UNROLL
  for (int i = 0; i < kChains; ++i) operation(i);
}

// x / (1 + 2^(-x log2 e)), with the power as in curves::PowerOfTwo. It is a normal number or infinite.
HWY_NOINLINE void silu_steps(float* x, const float* end) {
  constexpr float kMinusLog2E = -1.44269504F, kRounder = 0x1.8p23F + 127;
  constexpr float kSeries[] = {0.00133335501F, 0.00966625173F, 0.0555050022F, 0.240223513F, 0.693147143F, 1};
  const Floats d;
  for (; x != end; x += kStep) {
    FloatVector shifted[kChains], fraction[kChains], series[kChains];
    each_chain([&](int i) HWY_ATTR {
      fraction[i] = clamp(load_floats(x + i * kLanes), Set(d, -88.7F), Set(d, 87.0F));
      shifted[i] = MulAdd(fraction[i], Set(d, kMinusLog2E), Set(d, kRounder));
      series[i] = Set(d, kSeries[0]);
    });
    each_chain([&](int i) HWY_ATTR {
      fraction[i] = MulAdd(fraction[i], Set(d, kMinusLog2E), Sub(Set(d, kRounder), shifted[i]));
    });
    OPKILN_UNROLL
    for (int term = 1; term < 6; ++term)
      each_chain([&](int i) HWY_ATTR { series[i] = MulAdd(series[i], fraction[i], Set(d, kSeries[term])); });
    each_chain([&](int i) HWY_ATTR {
      const FloatVector whole = BitCast(d, hn::ShiftLeft<23>(BitCast(Ints(), shifted[i])));
      StoreU(Div(load_floats(x + i * kLanes), MulAdd(whole, series[i], Set(d, 1))), d, x + i * kLanes);
    });
  }
}

}  // namespace

void silu(float* elements, int64_t count) {
  const int64_t rest = count % kStep;
  float* const end = elements + count - rest;
  silu_steps(elements, end);
  if (rest == 0) return;
  float last[kStep] = {};
  std::memcpy(last, end, rest * sizeof(float));
  silu_steps(last, last + kStep);
  std::memcpy(end, last, rest * sizeof(float));
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
