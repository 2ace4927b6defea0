#pragma once

#include <cstdint>
#include <cstring>

// [[gnu::flatten]] for a lambda. If GCC inlined that into its only caller first, it would forget to flatten
// it.
#define OPKILN_FLATTEN __attribute__((flatten, noinline))

namespace opkiln {

inline constexpr int kVectorBlock = 16;

// Calls `body(i)` for each i below `count`, in a form that the compiler vectorises even when it optimises
// for size. No call may depend on another. Mark the caller [[gnu::flatten]], so that `body` is inlined.
template <class Body>
[[gnu::always_inline]] inline void vectorized(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kVectorBlock <= count; i += kVectorBlock) {
#pragma omp simd
    for (int lane = 0; lane < kVectorBlock; ++lane) body(i + lane);
  }
  for (; i < count; ++i) body(i);
}

// Eight bytes of copies of an element, whose size is 1, 2, 4 or 8.
[[gnu::always_inline]] inline uint64_t repeated(const char* element, int size) {
  const auto spread = [element](auto value) __attribute__((always_inline)) {
    std::memcpy(&value, element, sizeof value);
    return value * (UINT64_MAX / static_cast<decltype(value)>(-1));
  };
  switch (size) {
    case 1: return spread(uint8_t{});
    case 2: return spread(uint16_t{});
    case 4: return spread(uint32_t{});
    default: return spread(uint64_t{});
  }
}

}  // namespace opkiln
