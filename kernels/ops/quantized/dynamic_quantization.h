#pragma once

#include <bit>

#include "runtime/context.h"

namespace opkiln {

// Records steps that map the range of the floats in `x`, widened to hold zero, onto uint8. `y` lies as `x`
// does.
void quantize_dynamically(Context& context, const Tensor& x, Handle<uint8_t> y, Handle<float> scale,
                          Handle<uint8_t> zero_point);

// Ties go to even, and NaN to `low`. The bounds are at most 2^22 in size.
inline int32_t round_within(float x, float low, float high) {
  constexpr float kRounder = 0x1.8p23F;
  x = x > low ? x : low;
  x = x < high ? x : high;
  return std::bit_cast<int32_t>(x + kRounder) - std::bit_cast<int32_t>(kRounder);
}

}  // namespace opkiln
