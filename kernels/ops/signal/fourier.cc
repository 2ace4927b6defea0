#include "ops/signal/fourier.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace opkiln {
namespace {

using Sample = Fourier::Sample;
using Factor = Fourier::Factor;

// A pass costs as many products for each sample as its radix; beyond this one, Bluestein's way is cheaper.
constexpr int kGreatestRadix = 31;

[[gnu::always_inline]] inline Sample operator+(const Sample& a, const Sample& b) {
  return {a.re + b.re, a.im + b.im};
}
[[gnu::always_inline]] inline Sample operator-(const Sample& a, const Sample& b) {
  return {a.re - b.re, a.im - b.im};
}
[[gnu::always_inline]] inline Sample operator*(const Sample& a, Factor b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
[[gnu::always_inline]] inline Sample conjugate(const Sample& a) { return {a.re, -a.im}; }

Factor turn(int64_t numerator, int64_t denominator) {
  const double angle =
      -2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
  return {std::cos(angle), std::sin(angle)};
}

// Zero if there is none small enough.
int64_t radix_of(int64_t length) {
  if (length % 4 == 0) return 4;
  for (int64_t radix = 2; radix <= kGreatestRadix; ++radix) {
    if (length % radix == 0) return radix;
  }
  return 0;
}

bool has_small_factors(int64_t length) {
  while (radix_of(length) != 0) length /= radix_of(length);
  return length == 1;
}

// Splits each of `stride` interleaved transforms into `radix` shorter ones, `groups` long.
struct Pass {
  int64_t radix, groups, stride;
  const Factor* roots;

  void by_four(const Sample* from, Sample* to) const {
    const int64_t part = groups * stride;
    for (int64_t group = 0; group < groups; ++group, to += 3 * stride) {
      const int64_t angle = group * stride;
      for (const Sample* end = from + stride; from < end; ++from, ++to) {
        const Sample even = from[0] + from[2 * part];
        const Sample odd = from[part] + from[3 * part];
        const Sample straight = from[0] - from[2 * part];
        const Sample across = from[part] - from[3 * part];
        const Sample turned = {across.im, -across.re};
        to[0] = even + odd;
        to[stride] = (straight + turned) * roots[angle];
        to[2 * stride] = (even - odd) * roots[2 * angle];
        to[3 * stride] = (straight - turned) * roots[3 * angle];
      }
    }
  }

  void by_any(const Sample* from, Sample* to) const {
    const int64_t part = groups * stride;
    for (int64_t k = 0; k < radix; ++k) {
      Factor weights[kGreatestRadix];
      for (int64_t j = 1; j < radix; ++j) weights[j] = roots[j * k % radix * part];
      for (int64_t group = 0; group < groups; ++group) {
        for (int64_t i = 0; i < stride; ++i) {
          const Sample* source = from + group * stride + i;
          Sample sum = *source;
          for (int64_t j = 1; j < radix; ++j) sum = sum + source[j * part] * weights[j];
          to[(group * radix + k) * stride + i] = sum * roots[group * k * stride];
        }
      }
    }
  }
};

}  // namespace

Fourier::Fourier(int64_t length, Arena& arena)
    : length_(length),
      padded_(has_small_factors(length) ? length : static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length))),
      roots_(arena.array<Factor>(padded_).data()) {
  for (int64_t i = 0; i < padded_; ++i) roots_[i] = turn(i, padded_);
  if (padded_ == length_) return;

  chirp_ = arena.array<Factor>(length_).data();
  filter_ = arena.array<Factor>(padded_).data();
  const Arena::Mark mark = arena.mark();
  Sample* memory = arena.array<Sample>(memory_size()).data();
  for (int64_t i = 0, square = 0; i < length_; square = (square + 2 * i + 1) % (2 * length_), ++i) {
    chirp_[i] = turn(square, 2 * length_);
    memory[i] = memory[(padded_ - i) % padded_] = {Lanes{chirp_[i].re}, Lanes{-chirp_[i].im}};
  }
  const Sample* spectrum = passes(memory, memory + padded_);
  const double scale = 1 / static_cast<double>(padded_);
  for (int64_t i = 0; i < padded_; ++i) filter_[i] = {spectrum[i].re[0] * scale, spectrum[i].im[0] * scale};
  arena.rewind(mark);
}

Sample* Fourier::passes(Sample* from, Sample* to) const {
  for (int64_t stride = 1; stride < padded_; std::swap(from, to)) {
    const int64_t radix = radix_of(padded_ / stride);
    const Pass pass = {radix, padded_ / stride / radix, stride, roots_};
    radix == 4 ? pass.by_four(from, to) : pass.by_any(from, to);
    stride *= radix;
  }
  return from;
}

Sample* Fourier::transform(Sample* memory) const {
  Sample* other = memory + padded_;
  if (chirp_ == nullptr) return passes(memory, other);
  for (int64_t i = 0; i < padded_; ++i) memory[i] = i < length_ ? memory[i] * chirp_[i] : Sample{};
  const Sample* spectrum = passes(memory, other);
  // An inverse transform is a forward one between two conjugations.
  for (int64_t i = 0; i < padded_; ++i) memory[i] = conjugate(spectrum[i] * filter_[i]);
  Sample* result = passes(memory, other);
  for (int64_t i = 0; i < length_; ++i) result[i] = conjugate(result[i]) * chirp_[i];
  return result;
}

}  // namespace opkiln
