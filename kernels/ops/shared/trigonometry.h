// The circular and hyperbolic functions, without branches or calls, as in curves.h. The
// series are Taylor's.
#pragma once

#include "ops/shared/curves.h"

namespace opkiln::curves {

inline constexpr float kPi = 3.14159265F, kLn2 = 0.693147181F;

// Sin, cos and tan hold up to this size.
inline constexpr float kWidestAngle = 0x1p17F;

// An angle as some quarter turns and a rest, which is found in double so that it is exact near the zeros.
struct QuarterTurns {
  explicit QuarterTurns(float x) {
    constexpr float kRounder = 0x1.8p23F;
    const float shifted = x * (2 / kPi) + kRounder;
    const double n = shifted - kRounder;
    const auto r =
        static_cast<float>(x - n * 1.5707963267341256 - n * 6.077100506506192e-11);  // In two parts.
    const float z = r * r;
    count = std::bit_cast<uint32_t>(shifted);
    sine = r * (1 + z * (-1.0F / 6 + z * (1.0F / 120 + z * (-1.0F / 5040 + z * (1.0F / 362880)))));
    cosine = 1 + z * (-0.5F + z * (1.0F / 24 + z * (-1.0F / 720 + z * (1.0F / 40320))));
  }

  float sine_after(uint32_t more) const {
    const float value = ((count + more) & 1) != 0 ? cosine : sine;
    return std::bit_cast<float>(std::bit_cast<uint32_t>(value) ^ ((count + more) & 2) << 30);
  }

  uint32_t count;  // Only its low bits hold.
  float sine, cosine;
};

inline float sin(float x) { return QuarterTurns(x).sine_after(0); }
inline float cos(float x) { return QuarterTurns(x).sine_after(1); }
inline float tan(float x) {
  const QuarterTurns turns(x);
  return turns.sine_after(0) / turns.sine_after(1);
}

// The sine after so many more quarter turns.
inline double sine_after(double x, uint64_t more) {
  constexpr double kRounder = 0x1.8p52;
  const double shifted = x * 0.6366197723675814 + kRounder, n = shifted - kRounder;
  const double r = x - n * 1.5707963267341256 - n * 6.077100506303966e-11 - n * 2.0222662487959506e-21;
  const uint64_t count = std::bit_cast<uint64_t>(shifted) + more;
  const double value = (count & 1) != 0 ? taylor<9, 0, 2>(-r * r) : r * taylor<9, 1, 2>(-r * r);
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) ^ (count & 2) << 62);
}

inline double sin(double x) { return sine_after(x, 0); }
inline double cos(double x) { return sine_after(x, 1); }

// Of a point in the first quadrant. It is measured from the nearest of 0, 45 and 90 degrees.
inline float angle_of(float x, float y) {
  const bool is_steep = y > 2.41421356F * x, is_flat = y <= 0.41421356F * x;
  const float t = (is_steep ? -x : is_flat ? y : y - x) / (is_steep ? y : is_flat ? x : y + x);
  const float z = t * t;
  const float high = 1.0F / 9 + z * (-1.0F / 11 + z * (1.0F / 13 + z * (-1.0F / 15)));
  const float rest = t + t * z * (-1.0F / 3 + z * (1.0F / 5 + z * (-1.0F / 7 + z * high)));
  return (is_steep ? kPi / 2 : is_flat ? 0 : kPi / 4) + rest;
}

inline float other_leg(float x) { return std::sqrt((1 - x) * (1 + x)); }

inline float atan(float x) { return std::copysign(angle_of(1, std::fabs(x)), x); }
inline float asin(float x) { return std::copysign(angle_of(other_leg(x), std::fabs(x)), x); }
inline float acos(float x) {
  const float angle = angle_of(std::fabs(x), other_leg(x));
  return x < 0 ? kPi - angle : angle;
}

// These two square the exponential of a half, as the whole would overflow before the result does.
inline float sinh(float x) {
  const float z = x * x, root = exp(0.5F * std::fabs(x));
  const float series = x * (1 + z * (1.0F / 6 + z * (1.0F / 120 + z * (1.0F / 5040 + z * (1.0F / 362880)))));
  return z < 1 ? series : std::copysign(0.5F * root * root - 0.5F / (root * root), x);
}
inline float cosh(float x) {
  const float root = exp(0.5F * std::fabs(x));
  return 0.5F * root * root + 0.5F / (root * root);
}

// The last term makes up for what rounding the sum loses.
inline float log1p(float x) {
  const float sum = 1 + x;
  return log(sum) + (std::fabs(x) < 0.75F ? (x - (sum - 1)) / sum : 0);
}

// From here on, a square would swallow a 1 long before it overflowed.
inline constexpr float kHuge = 1e9F;

inline float asinh(float x) {
  const float size = std::fabs(x), z = x * x;
  const bool is_huge = size > kHuge;
  return std::copysign(log1p(is_huge ? size : size + z / (1 + std::sqrt(1 + z))) + (is_huge ? kLn2 : 0), x);
}
inline float acosh(float x) {
  const bool is_huge = x > kHuge;
  return log1p(is_huge ? x : x - 1 + std::sqrt(x - 1) * std::sqrt(x + 1)) + (is_huge ? kLn2 : 0);
}
inline float atanh(float x) {
  const float size = std::fabs(x);
  const float result = std::copysign(0.5F * log1p(2 * size / (1 - size)), x);
  return size > 1 ? std::numeric_limits<float>::quiet_NaN() : result;
}

}  // namespace opkiln::curves
