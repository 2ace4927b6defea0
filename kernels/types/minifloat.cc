#include "types/minifloat.h"

#include <bit>
#include <limits>

#include "base/extras.h"
#include "types/halves.h"

namespace opkiln {
namespace {

constexpr int kFloatMantissa = 23;
constexpr int kFloatBias = 127;
constexpr uint32_t kFloatInfinity = 0x7f800000;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// The fields after `bias` are bit patterns.
struct Encoding {
  uint8_t mantissa, bias;
  uint8_t sign;
  uint8_t largest;
  uint8_t overflow;  // Infinity, or what stands in for it.
  uint8_t nan;       // The "uz" types spend their negative zero on it.
};

Encoding encoding_of(ElementType type) {
  switch (type) {
    case kFloat8E4M3FN: return {3, 7, 0x80, 0x7e, 0x7f, 0x7f};
    case kFloat8E4M3FNUZ: return {3, 8, 0x80, 0x7f, 0x80, 0x80};
    case kFloat8E5M2: return {2, 15, 0x80, 0x7b, 0x7c, 0x7e};
    case kFloat8E5M2FNUZ: return {2, 16, 0x80, 0x7f, 0x80, 0x80};
    default: return {1, 1, 0x8, 0x7, 0x7, 0x7};
  }
}

// Valid down to 2^-149, the least float above zero.
float power_of_two(int exponent) {
  const int biased = exponent + kFloatBias;
  return std::bit_cast<float>(biased > 0 ? biased << kFloatMantissa : 1 << (biased + kFloatMantissa - 1));
}

}  // namespace

float decode_minifloat(ElementType type, uint32_t bits) {
  require_extra<Extra::kNarrowTypes>();
  if (type == kFloat16) return Float16::decode(bits);
  if (type == kBfloat16) return Bfloat16::decode(bits);
  if (type == kFloat8E8M0) return bits == 0xff ? kNan : power_of_two(static_cast<int>(bits) - kFloatBias);
  const Encoding encoding = encoding_of(type);
  const uint32_t magnitude = bits & (encoding.sign - 1);
  if (bits == encoding.sign && encoding.nan == encoding.sign) return kNan;
  float value = 0;
  if (magnitude > encoding.largest) {
    if (magnitude != encoding.overflow || magnitude == encoding.nan) return kNan;
    value = std::bit_cast<float>(kFloatInfinity);
  } else if (magnitude >> encoding.mantissa == 0) {
    value = static_cast<float>(magnitude) * power_of_two(1 - encoding.bias - encoding.mantissa);
  } else {
    value = std::bit_cast<float>((magnitude << (kFloatMantissa - encoding.mantissa)) +
                                 ((kFloatBias - encoding.bias) << kFloatMantissa));
  }
  return std::bit_cast<float>(std::bit_cast<uint32_t>(value) | uint32_t{bits != magnitude} << 31);
}

uint32_t encode_minifloat(ElementType type, float value, bool saturate) {
  require_extra<Extra::kNarrowTypes>();
  if (type == kFloat16) return Float16::encode(value);
  if (type == kBfloat16) return Bfloat16::encode(value);
  const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7fffffff;
  if (type == kFloat8E8M0) {
    if (magnitude > kFloatInfinity) return 0xff;
    if (value <= power_of_two(-kFloatBias)) return 0;
    const uint32_t exponent = (magnitude + (1U << kFloatMantissa) - 1) >> kFloatMantissa;
    return exponent == 0xff && saturate ? 0xfe : exponent;
  }
  const Encoding encoding = encoding_of(type);
  // float4 has no NaN; ONNX's test data gives negative zero for it.
  if (magnitude > kFloatInfinity) return type == kFloat4E2M1 ? encoding.sign : encoding.nan;

  // Subnormal results share the least exponent and drop further bits instead.
  const int rebias = kFloatBias - encoding.bias;
  const int exponent = magnitude >> kFloatMantissa == 0 ? 1 : static_cast<int>(magnitude >> kFloatMantissa);
  const int below_normal = exponent > rebias ? 0 : rebias + 1 - exponent;
  const uint32_t exact = magnitude - ((rebias - below_normal) << kFloatMantissa);
  const int dropped = kFloatMantissa - encoding.mantissa + below_normal;
  uint32_t bits = dropped > 24 ? 0 : (exact + (1U << (dropped - 1)) - 1 + (exact >> dropped & 1)) >> dropped;

  if (bits > encoding.largest) bits = saturate ? encoding.largest : encoding.overflow;
  const bool negative = magnitude != std::bit_cast<uint32_t>(value);
  return negative && (bits != 0 || encoding.nan != encoding.sign) ? bits | encoding.sign : bits;
}

}  // namespace opkiln
