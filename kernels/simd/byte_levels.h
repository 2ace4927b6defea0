// Between bytes and the numbers that they stand for. A result must not overlap the input.
#pragma once

#include <cstdint>

namespace opkiln::simd {

// A byte x stands for (x - zero_point) × scale.
struct Levels {
  float scale;
  int32_t zero_point;
  bool is_signed;
};

void widen_bytes(const uint8_t* x, int64_t count, Levels levels, float* y);

// Rounds x / scale + offset to even, adds the zero point, and saturates it. NaN gives the least byte.
void narrow_to_bytes(const float* x, int64_t count, Levels levels, float offset, uint8_t* y);

// Rounds what x stands for, adds a zero point, and saturates it.
void rescale_bytes(const uint8_t* x, int64_t count, Levels levels, int zero_point, uint8_t* y);

}  // namespace opkiln::simd
