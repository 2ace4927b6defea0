// float16 and bfloat16 without branches, so that loops over them vectorise. Whole models pass through these.
#pragma once

#include <bit>
#include <cstdint>

namespace opkiln {

struct Float16 {
  static float decode(uint32_t half) {
    const uint32_t magnitude = (half & 0x7fffU) << 13;
    const auto finite = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
    const uint32_t infinite = magnitude >= 0x0f800000 ? 0x7f800000 : 0;
    return std::bit_cast<float>(finite | infinite | (half & 0x8000U) << 16);
  }

  static uint32_t encode(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const auto magnitude = static_cast<int32_t>(bits & 0x7fffffff);
    // The last place of 0.5 is that of a subnormal float16, so the sum rounds.
    const int32_t subnormal = std::bit_cast<int32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
    const int32_t normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const uint32_t code = magnitude < 113 << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    const uint32_t nan = 0x7e00 | (magnitude >> 13 & 0x1ff);  // As the CPUs' own instructions give it.
    return (magnitude > 0x7f800000 ? nan : code) | (bits >> 16 & 0x8000);
  }
};

struct Bfloat16 {
  static float decode(uint32_t half) { return std::bit_cast<float>(half << 16); }

  static uint32_t encode(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

}  // namespace opkiln
