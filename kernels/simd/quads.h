// Sums of the products of the four bytes in each word of two vectors.
#pragma once

#include "simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

// One side holds numbers from 0 to 15 and the other signed bytes. The sums so far, which start as zeros, may
// be in 16 bits: after at most this many additions, total_of_nibble_quads makes words of them.
inline constexpr int kMostNibbleQuads = 8;

#if defined(__ARM_FEATURE_DOTPROD)

HWY_INLINE IntVector add_signed_quads(IntVector sums, IntVector a, IntVector b) {
  return IntVector(vdotq_s32(sums.raw, vreinterpretq_s8_s32(a.raw), vreinterpretq_s8_s32(b.raw)));
}

HWY_INLINE IntVector add_nibble_quads(IntVector sums, IntVector nibbles, IntVector bytes) {
  return add_signed_quads(sums, nibbles, bytes);
}
HWY_INLINE IntVector total_of_nibble_quads(IntVector sums) { return sums; }

#else

HWY_INLINE IntVector add_nibble_quads(IntVector sums, IntVector nibbles, IntVector bytes) {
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
HWY_INLINE IntVector total_of_nibble_quads(IntVector sums) {
  return multiply_pairs(sums, Set(Ints(), 0x10001));
}

#endif

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
