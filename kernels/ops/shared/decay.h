#pragma once

#include <bit>

#include "ops/shared/curves.h"
#include "ops/shared/lanes.h"

namespace opkiln {

// e^x for x <= 0, as 2^n times a minimax polynomial for 2^f. It takes half the work of curves::exp, as it
// cannot overflow and need not be more exact than x, which is a rounded difference.
template <class V>
V decay(V x) {
  using Bits = std::conditional_t<std::is_same_v<V, float>, uint32_t, lanes::Vector<uint32_t>>;
  constexpr float kRounder = 0x1.8p23F + 127;           // Adding it leaves a biased exponent in the low bits.
  x = lanes::kGreater(x, lanes::At<V>::splat(-88.0F));  // There that exponent, and so the result, is 0.
  const V shifted = x * 1.44269504F + kRounder;
  const V n = shifted - kRounder;
  const V f = x * 1.44269504F - n;
  const V series =
      1 +
      f * (0.693146978F + f * (0.24022242F + f * (0.055507338F + f * (0.00967151833F + f * 0.00132647234F))));
  return series * std::bit_cast<V>(std::bit_cast<Bits>(shifted) << 23);
}
inline double decay(double x) { return curves::exp(x); }

inline lanes::Vector<double> decay(lanes::Vector<double> x) {
  double each[lanes::kCount<double>];
  std::memcpy(each, &x, sizeof x);
#pragma omp simd
  for (int lane = 0; lane < lanes::kCount<double>; ++lane) each[lane] = curves::exp(each[lane]);
  return lanes::At<lanes::Vector<double>>{0}.load(each);
}

}  // namespace opkiln
