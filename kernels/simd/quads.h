// Sums of the products of the four bytes in each word of two vectors.
#pragma once

#include "simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

// Each way to do so adds to sums that start as zeros. They may be in 16 bits: after at most kMostAdditions,
// total() makes words of them. The first side is unsigned, and the second signed.
struct WordQuads {
  static constexpr int kMostAdditions = 1 << 16;
  static HWY_INLINE IntVector total(IntVector sums) { return sums; }
};

// Every CPU has this one, whose first side holds numbers from 0 to 15.
struct NibbleQuads {
  static constexpr bool kTakesBytes = false;
  static constexpr int kMostAdditions = 8;

  static HWY_INLINE IntVector add(IntVector sums, IntVector nibbles, IntVector bytes) {
    const hn::Repartition<int16_t, Ints> halves;
#if HWY_TARGET <= HWY_AVX3
    const hn::Vec<decltype(halves)> products{_mm512_maddubs_epi16(nibbles.raw, bytes.raw)};
#elif HWY_TARGET == HWY_AVX2
    const hn::Vec<decltype(halves)> products{_mm256_maddubs_epi16(nibbles.raw, bytes.raw)};
#elif HWY_TARGET <= HWY_SSSE3
    const hn::Vec<decltype(halves)> products{_mm_maddubs_epi16(nibbles.raw, bytes.raw)};
#else
    const auto a = BitCast(halves, nibbles), b = BitCast(halves, bytes);
    const auto products = Add(Mul(And(a, Set(halves, 0xff)), hn::ShiftRight<8>(hn::ShiftLeft<8>(b))),
                              Mul(hn::ShiftRight<8>(a), hn::ShiftRight<8>(b)));
#endif
    return BitCast(Ints(), Add(BitCast(halves, sums), products));
  }
  static HWY_INLINE IntVector total(IntVector sums) { return multiply_pairs(sums, Set(Ints(), 0x10001)); }
};

#if defined(__aarch64__)

// The first 64-bit cores lack sdot, so the compiler may not use it.
struct ArmDotQuads : WordQuads {
  using Vector = IntVector;
  static constexpr bool kTakesBytes = false;

  static HWY_INLINE IntVector add(IntVector sums, IntVector nibbles, IntVector bytes) {
    auto raw = sums.raw;
    asm(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b"
        : "+w"(raw)
        : "w"(nibbles.raw), "w"(bytes.raw));
    return IntVector(raw);
  }

  // With one word of `bytes` for all. Here both sides are signed.
  template <int kLane>
  static HWY_INLINE IntVector add_lane(IntVector sums, IntVector levels, IntVector bytes) {
    auto raw = sums.raw;
    asm volatile(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.4b[%c3]"
                 : "+w"(raw)
                 : "w"(levels.raw), "w"(bytes.raw), "n"(kLane));
    return IntVector(raw);
  }
};

#elif HWY_TARGET <= HWY_AVX2

// VNNI is in no x86-64 level either. It has two encodings, and some CPUs only one.
template <bool kVex>
struct VnniQuads : WordQuads {
  static constexpr bool kTakesBytes = true;

  static HWY_INLINE IntVector add(IntVector sums, IntVector a, IntVector b) {
    auto raw = sums.raw;
    if constexpr (kVex) {  // NOLINT(bugprone-branch-clone): it does not look into asm.
      asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(a.raw), "x"(b.raw));
    } else {
      asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
    }
    return IntVector{raw};
  }
};

#endif

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
