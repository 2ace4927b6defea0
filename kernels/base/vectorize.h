#pragma once

#include <cstdint>

namespace opkiln {

// Calls `body(i)` for each i below `count`, in a form that the compiler vectorises even when it optimises
// for size. No call may depend on another. Mark the caller [[gnu::flatten]], so that `body` is inlined.
template <class Body>
[[gnu::always_inline]] inline void vectorized(int64_t count, const Body& body) {
  constexpr int kBlock = 16;
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
#pragma omp simd
    for (int lane = 0; lane < kBlock; ++lane) body(i + lane);
  }
  for (; i < count; ++i) body(i);
}

}  // namespace opkiln
