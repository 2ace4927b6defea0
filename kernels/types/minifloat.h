// The floating-point types below 32 bits: their bit patterns, and rounding to them.
#pragma once

#include "types/element_type.h"

namespace opkiln {

// `type` is one of kMinifloats throughout.
float decode_minifloat(ElementType type, uint32_t bits);

// Rounds to nearest, ties to even; float8e8m0, which holds only powers of two, rounds up. Beyond the largest
// finite value the result is infinity, or NaN where the type has none; or with `saturate`, which is for types
// of up to 8 bits, that value.
uint32_t encode_minifloat(ElementType type, float value, bool saturate = false);

inline float round_to_minifloat(ElementType type, float value, bool saturate = false) {
  return decode_minifloat(type, encode_minifloat(type, value, saturate));
}

}  // namespace opkiln
