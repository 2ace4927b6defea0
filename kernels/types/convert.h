#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace opkiln {

// A static_cast that is defined for every value. C++ and ONNX both leave open what becomes of a real number
// that an integer cannot hold; here every CPU gives what x86-64 does: it goes through int32 or int64, and is
// the least of those if it does not fit there either.
template <class To, class From>
[[gnu::always_inline]] inline To converted(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if constexpr (std::is_same_v<To, uint64_t>) {
      if (value >= From{0x1p63} && value < From{0x1p64}) return static_cast<To>(value);
    }
    using Wide = std::conditional_t<(std::numeric_limits<To>::digits < 32), int32_t, int64_t>;
    constexpr auto kLeast = static_cast<From>(std::numeric_limits<Wide>::min());
    return static_cast<To>(static_cast<Wide>(std::fabs(value) < -kLeast ? value : kLeast));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace opkiln
