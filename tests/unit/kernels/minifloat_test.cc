#include "types/minifloat.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <vector>

#include "types/raw.h"
#include "types/stored.h"

namespace opkiln {
namespace {

TEST(Minifloat, EveryNumberSurvivesARoundTrip) {
  for (ElementType type : kMinifloats) {
    for (uint32_t bits = 0; bits < 1U << serialized_bits(type); ++bits) {
      const float value = decode_minifloat(type, bits);
      if (std::isnan(value)) {
        ASSERT_TRUE(std::isnan(round_to_minifloat(type, value))) << name_of(type);
      } else {
        ASSERT_EQ(encode_minifloat(type, value), bits) << name_of(type);
      }
    }
  }
}

TEST(Minifloat, RoundsToNearestWithTiesToEven) {
  for (ElementType type : kMinifloats - kFloat8E8M0) {
    for (uint32_t bits = 0; bits + 1 < 1U << (serialized_bits(type) - 1); ++bits) {
      const float low = decode_minifloat(type, bits), high = decode_minifloat(type, bits + 1);
      if (!std::isfinite(high)) break;
      const float middle = low + (high - low) / 2;
      ASSERT_EQ(encode_minifloat(type, middle), bits + bits % 2) << name_of(type);
      ASSERT_EQ(encode_minifloat(type, std::nextafter(middle, low)), bits) << name_of(type);
      ASSERT_EQ(encode_minifloat(type, std::nextafter(middle, high)), bits + 1) << name_of(type);
    }
  }
}

TEST(Minifloat, OverflowsOrSaturates) {
  EXPECT_EQ(round_to_minifloat(kFloat16, 65520), INFINITY);
  EXPECT_EQ(round_to_minifloat(kFloat8E5M2, -1e9, true), -57344);
  EXPECT_EQ(round_to_minifloat(kFloat8E4M3FN, 1e9, true), 448);
  EXPECT_TRUE(std::isnan(round_to_minifloat(kFloat8E4M3FN, 1e9)));
  EXPECT_EQ(round_to_minifloat(kFloat4E2M1, 7), 6);
}

TEST(Raw, WidensEveryHalfAsTheGeneralDecoderDoes) {
  for (const ElementType type : {kFloat16, kBfloat16}) {
    for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
      const auto half = static_cast<uint16_t>(bits);
      float value = 0;
      widen(type, &half, 1, &value);
      const float expected = decode_minifloat(type, bits);
      ASSERT_TRUE(value == expected || (std::isnan(value) && std::isnan(expected))) << bits;
    }
  }
}

// Every tie of either type is a multiple of 2^12, and is tried with both its neighbours.
TEST(Raw, NarrowsToHalvesAsTheGeneralEncoderDoes) {
  std::vector<float> values;
  for (uint32_t high = 0; high < 1U << 20; ++high) {
    for (const uint32_t low : {0U, 1U, 0xfffU}) values.push_back(std::bit_cast<float>(high << 12 | low));
  }
  std::vector<uint16_t> halves(values.size());
  for (const ElementType type : {kFloat16, kBfloat16}) {
    narrow(type, values.data(), values.size(), halves.data());
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_EQ(halves[i], encode_minifloat(type, values[i])) << values[i];
  }
}

}  // namespace
}  // namespace opkiln
