#pragma once

#include <cstdint>

namespace opkiln {

// Sets `count` elements to a function of as many others, which may be the same.
using ElementMap = void (*)(const void* parameters, const void* from, void* to, int64_t count);

namespace simd {

// A function of floats, which is only ever applied in place.
struct Curve {
  ElementMap map = nullptr;
  const void* parameters = nullptr;
};

}  // namespace simd
}  // namespace opkiln
