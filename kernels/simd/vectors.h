// Highway, set up for the one target that the compiler's flags choose.
#pragma once

// Without the first, Highway takes a CPU level that lacks AES for SSSE3. The second gives baseline x86-64
// four-lane vectors rather than one lane.
#define HWY_DISABLE_PCLMUL_AES
#define HWY_BROKEN_EMU128 0
#define HWY_COMPILE_ONLY_STATIC
#define HWY_IS_DEBUG_BUILD 0  // Under a sanitizer its assertions would need its library, which nothing links.
#if defined(__arm__)
#define TOOLCHAIN_MISS_SYS_AUXV_H  // Or it would turn on VFPv4, which Cortex-A8 and A9 lack.
#endif
#include <hwy/highway.h>

#if defined(__AVX512BW__)
static_assert(HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL);
#elif defined(__AVX2__)
static_assert(HWY_TARGET == HWY_AVX2);
#elif defined(__SSE4_2__) && !defined(__AVX__)
static_assert(HWY_TARGET == HWY_SSE4);
#elif defined(__ARM_NEON)
static_assert(HWY_TARGET == HWY_NEON);
#elif defined(__wasm_simd128__)
static_assert(HWY_TARGET == HWY_WASM);
#endif

#if defined(__wasm_simd128__)
namespace hwy::HWY_NAMESPACE {
// Highway's own goes byte by byte, for engines that are long gone. All its shuffles by a table find this one.
template <class T, size_t kCount, class Index, size_t kIndexes>
requires(sizeof(T) * kCount == 16)
    // NOLINTNEXTLINE(*-identifier-naming)
    HWY_API Vec128<Index, kIndexes> TableLookupBytes(Vec128<T, kCount> bytes, Vec128<Index, kIndexes> from) {
  return {wasm_i8x16_swizzle(bytes.raw, from.raw)};
}
}  // namespace hwy::HWY_NAMESPACE
#endif

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::ScalableTag<int32_t>;
using FloatVector = hn::Vec<Floats>;
using IntVector = hn::Vec<Ints>;

inline constexpr int kLanes = hn::MaxLanes(Floats());

#if HWY_TARGET <= HWY_AVX3 || defined(__aarch64__)
inline constexpr int kRegisters = 32;
#else
inline constexpr int kRegisters = 16;
#endif

#if defined(__wasm_relaxed_simd__)
// Takes the place of Highway's, which never fuses.
HWY_INLINE FloatVector MulAdd(FloatVector a, FloatVector b, FloatVector sum) {  // NOLINT(*-identifier-naming)
  return {__builtin_wasm_relaxed_madd_f32x4(a.raw, b.raw, sum.raw)};
}
#endif

// In an unrolled loop GCC would work out every address beforehand, and run out of registers.
template <class T>
HWY_INLINE void advance(T*& pointer, int64_t step) {
  pointer += step;
  asm("" : "+r"(pointer));
}

HWY_INLINE FloatVector load_floats(const void* from) {
  return LoadU(Floats(), static_cast<const float*>(from));
}
HWY_INLINE IntVector load_words(const void* from) { return LoadU(Ints(), static_cast<const int32_t*>(from)); }

HWY_INLINE IntVector broadcast_word(const void* from) {
  int32_t word = 0;
  hwy::CopyBytes<sizeof word>(static_cast<const char*>(from), &word);
  return Set(Ints(), word);
}

// In each word, the sum of the products of its two int16.
HWY_INLINE IntVector multiply_pairs(IntVector a, IntVector b) {
  const hn::Repartition<int16_t, Ints> halves;
  IntVector upper = Zero(Ints());
  const IntVector lower =
      ReorderWidenMulAccumulate(Ints(), BitCast(halves, a), BitCast(halves, b), Zero(Ints()), upper);
  return RearrangeToOddPlusEven(lower, upper);
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();

// Unrolls the loop after it fully, so that arrays of vectors become registers.
#define OPKILN_UNROLL _Pragma("GCC unroll 16")
