#pragma once

#include <cstdint>

namespace opkiln::simd {

// Sets each x to x × sigmoid(x), within a few units in the last place.
void silu(float* elements, int64_t count);

}  // namespace opkiln::simd
