// Transcendental functions without branches or calls, so that loops over them vectorise. Each is within a few
// units in the last place, or 2e-7 for float. NaN and infinities come out as from libm, which serves the
// rarer ones for double.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

// Clang's `flatten` reaches only the calls that a function makes itself.
#if defined(__clang__)
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#endif

namespace opkiln::curves {

inline constexpr float kLog2E = 1.44269504F;

// These keep a NaN in `x`.
template <class T>
T at_least(T x, T low) {
  return x < low ? low : x;
}
template <class T>
T at_most(T x, T high) {
  return x > high ? high : x;
}

// Results below 2e-38 are zero, as arithmetic on subnormal floats is slow. 2^128 is no float, so the series
// gives twice the exponential, and the power of two is one less.
inline float exp(float x) {
  constexpr float kRounder = 0x1.8p23F + 126;  // Adding it leaves a biased exponent in the low bits.
  const float shifted = x * kLog2E + kRounder;
  const float n = shifted - kRounder;
  const float r = x - n * 0.693359375F + n * 2.12194440e-4F, z = r * r;  // ln 2 in two parts.
  const float series =
      2 + (2 * r + z * ((1 + r * (2.0F / 6)) + z * (2.0F / 24 + r * (2.0F / 119.4F) + z * (2.0F / 720))));
  const float result = series * std::bit_cast<float>(std::bit_cast<uint32_t>(shifted) << 23);
  return x < -87.5F ? 0 : x > 89 ? std::numeric_limits<float>::infinity() : result;
}

inline float log(float x) {
  constexpr uint32_t kRootHalf = 0x3f3504f3;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const bool subnormal = x < std::numeric_limits<float>::min();
  const uint32_t bits = std::bit_cast<uint32_t>(subnormal ? x * 0x1p24F : x) - kRootHalf;
  const float exponent = static_cast<float>(static_cast<int32_t>(bits) >> 23) - (subnormal ? 24.0F : 0.0F);
  const auto mantissa = std::bit_cast<float>((bits & 0x7fffff) + kRootHalf);
  const float s = (mantissa - 1) / (mantissa + 1);  // ln m = 2 atanh s
  const float z = s * s;
  const float series = s * (2 + z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9)))));
  const float special = x == 0 ? -kInfinity : x < 0 ? std::numeric_limits<float>::quiet_NaN() : x;
  return ((x > 0) & (x < kInfinity)) != 0 ? exponent * 0.693147181F + series : special;
}

// 2^(x × factor) is `scale` × (1 + `rest`). It is garbage for powers below -127 or above 127, and a caller
// masks that afterwards, which is quicker than a clamp before. The polynomials here and in gelu are minimax
// fits.
struct PowerOfTwo {
  PowerOfTwo(float x, float factor) {
    constexpr float kRounder = 0x1.8p23F + 127;  // Adding it leaves a biased exponent in the low bits.
    const float shifted = x * factor + kRounder;
    const float f = x * factor - (shifted - kRounder);
    scale = std::bit_cast<float>(std::bit_cast<uint32_t>(shifted) << 23);
    rest = f * (0.693147143F +
                f * (0.240223513F + f * (0.0555050022F + f * (0.00966625173F + f * 0.00133335501F))));
  }

  float scale, rest;
};

inline float sigmoid(float x) {
  const PowerOfTwo power(std::fabs(x), -kLog2E);
  const float small = std::fabs(x) > 87 ? 0 : power.scale + power.scale * power.rest;
  return (x < 0 ? small : 1) / (1 + small);
}

inline float tanh(float x) {
  const PowerOfTwo power(std::fabs(x), -2 * kLog2E);
  const float less_one = std::fabs(x) > 10 ? -1 : power.scale * power.rest + (power.scale - 1);
  return std::copysign(less_one / (less_one + 2), x);
}

// The logarithm of the normal distribution's tail is nearly a parabola.
inline float gelu(float x) {
  const float s = std::fabs(x);
  const float high = -0.053070316F + s * (0.00785379491F + s * (-0.000699159805F + s * 2.50333799e-5F));
  const PowerOfTwo power(-0.999999547F + s * (-1.15112885F + s * (-0.459014054F + s * high)), 1);
  const float tail = s < 6 ? power.scale + power.scale * power.rest : 0;
  return x * (x < 0 ? tail : 1 - tail);
}

// Beyond the series it is Abramowitz and Stegun's formula 7.1.26.
inline float erf(float x) {
  const float size = std::fabs(x);
  const float z = x * x;
  const float near_zero = 1.12837917F * x * (1 + z * (-1.0F / 3 + z * (0.1F + z * (-1.0F / 42))));
  const float t = 1 / (1 + 0.3275911F * size);
  const float tail =
      t * (0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
  const float beyond = std::copysign(1 - tail * exp(-z), x);
  return size < 0.25F ? near_zero : beyond;
}

// The sum of the terms x^i × first! / (first + i × step)! for i below kTerms.
template <int kTerms, int kFirst, int kStep = 1>
double taylor(double x) {
  if constexpr (kTerms == 1) {
    return 1;
  } else {
    constexpr double kNext = 1.0 / (kStep == 1 ? kFirst + 1 : (kFirst + 1) * (kFirst + 2));
    return 1 + x * kNext * taylor<kTerms - 1, kFirst + kStep, kStep>(x);
  }
}

// e^x is `low` × `high` × (1 + `rest`). One power of two could not reach both ends of the range.
template <int kTerms = 13>
struct Exponential {
  explicit Exponential(double x) {
    constexpr double kRounder =
        0x1.8p52 + 2046;  // Adding it leaves two biased exponents' sum in the low bits.
    const double bounded = at_most(at_least(x, -746.0), 710.0);
    const double shifted = bounded * 1.4426950408889634 + kRounder;
    const double n = shifted - kRounder;
    const double r = bounded - n * 0.6931471803691238 - n * 1.9082149292705877e-10;  // ln 2 in two parts.
    const auto both = std::bit_cast<uint64_t>(shifted);
    low = std::bit_cast<double>(both >> 1 << 52);
    high = std::bit_cast<double>((both + 1) >> 1 << 52);
    rest = r * taylor<kTerms, 1>(r);
  }

  double value() const { return (1 + rest) * low * high; }

  double low, high, rest;
};

inline double exp(double x) { return Exponential(x).value(); }

inline double tanh(double x) {
  const Exponential power(-2 * at_most(std::fabs(x), 20.0));
  const double scale = power.low * power.high, less_one = scale * power.rest + (scale - 1);
  return std::copysign(less_one / (less_one + 2), x);
}

// The exponent multiplies the logarithm's error, so that is found in double.
[[gnu::always_inline]] inline float pow(float x, float y) {
  constexpr uint64_t kRootHalf = 0x3fe6a09e667f3bcd, kOne = 0x3ff0000000000000;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const float size = std::fabs(x);
  const uint64_t bits = std::bit_cast<uint64_t>(double{size}) + (kOne - kRootHalf);
  const double exponent = std::bit_cast<double>(bits >> 52 | 0x4330000000000000) - (0x1p52 + 1023);
  const auto mantissa = std::bit_cast<double>((bits & 0xfffffffffffff) + kRootHalf);
  const double s = (mantissa - 1) / (mantissa + 1), z = s * s;
  const double series =
      s * (2 + z * (2.0 / 3 + z * (2.0 / 5 + z * (2.0 / 7 + z * (2.0 / 9 + z * (2.0 / 11))))));
  const auto usual = static_cast<float>(Exponential<7>(y * (exponent * 0.6931471805599453 + series)).value());

  const float extreme = (size == 0) == (y < 0) ? kInfinity : 0;
  const float magnitude = ((size == 0) | (size == kInfinity)) != 0 ? extreme : usual;
  const bool is_whole = std::nearbyint(y) == y, is_odd = (is_whole & (std::nearbyint(y / 2) != y / 2)) != 0;
  const bool is_nan = (std::isnan(x) | std::isnan(y) | ((x < 0) & (size != kInfinity) & !is_whole)) != 0;
  const bool is_one = ((y == 0) | (x == 1) | ((size == 1) & (std::fabs(y) == kInfinity))) != 0;
  return is_one   ? 1
         : is_nan ? std::numeric_limits<float>::quiet_NaN()
                  : std::copysign(magnitude, is_odd ? x : 1);
}

inline double log(double x) { return std::log(x); }
inline double erf(double x) { return std::erf(x); }

inline double sigmoid(double x) { return 1 / (1 + exp(-x)); }
inline double gelu(double x) { return 0.5 * x * (1 + erf(x * 0.70710678118654752)); }

struct HardSwish {
  template <class T>
  [[gnu::flatten]] T operator()(T x) const {
    return x * at_most<T>(at_least<T>(x * T(1.0 / 6) + T(0.5), 0), 1);
  }
};

// The ratio makes up for what rounding `1 + small` loses.
template <class T>
T softplus(T x) {
  const T small = exp(-std::fabs(x));
  const T sum = 1 + small;
  return at_least<T>(x, 0) + (sum == 1 ? small : log(sum) * (small / (sum - 1)));
}

// The approximation by tanh, written with the sigmoid that it equals.
template <class T>
T tanh_gelu(T x) {
  return x * sigmoid(x * (T(1.5957691216057308) + T(0.07135481627260025) * x * x));
}

}  // namespace opkiln::curves

#if defined(__clang__)
#pragma clang attribute pop
#endif
