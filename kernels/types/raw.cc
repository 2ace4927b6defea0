#include "types/raw.h"

#include <cstring>
#if defined(__F16C__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "base/extras.h"
#include "base/vectorize.h"
#include "types/halves.h"
#include "types/minifloat.h"
#include "types/stored.h"

namespace opkiln {
namespace {

// A few halves at once. Compilers do not vectorise the CPU's own conversion, so that is spelt out below.
template <class Half>
struct Block {
  static constexpr size_t kCount = kVectorBlock;
  static void decode(const uint8_t* raw, float* stored) {
#pragma omp simd
    for (size_t i = 0; i < kCount; ++i) {
      uint16_t half = 0;
      std::memcpy(&half, raw + 2 * i, sizeof half);
      stored[i] = Half::decode(half);
    }
  }
  static void encode(const float* stored, uint8_t* raw) {
#pragma omp simd
    for (size_t i = 0; i < kCount; ++i) {
      const auto half = static_cast<uint16_t>(Half::encode(stored[i]));
      std::memcpy(raw + 2 * i, &half, sizeof half);
    }
  }
};

#if defined(__F16C__)
struct Float16Block {
  static constexpr size_t kCount = 8;
  static void decode(const uint8_t* raw, float* stored) {
    _mm256_storeu_ps(stored, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(raw))));
  }
  static void encode(const float* stored, uint8_t* raw) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(raw), _mm256_cvtps_ph(_mm256_loadu_ps(stored), 0));
  }
};
#elif defined(__aarch64__)
struct Float16Block {
  static constexpr size_t kCount = 4;
  static void decode(const uint8_t* raw, float* stored) {
    vst1q_f32(stored, vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(raw))));
  }
  static void encode(const float* stored, uint8_t* raw) {
    vst1_u8(raw, vreinterpret_u8_f16(vcvt_f16_f32(vld1q_f32(stored))));
  }
};
#else
using Float16Block = Block<Float16>;
#endif

// What is left after the whole blocks goes through the general code.
template <class Halves>
[[gnu::flatten]] size_t widen_blocks(const uint8_t* raw, size_t count, float* stored) {
  const size_t whole = count / Halves::kCount * Halves::kCount;
  for (size_t i = 0; i < whole; i += Halves::kCount) Halves::decode(raw + 2 * i, stored + i);
  return whole;
}

template <class Halves>
[[gnu::flatten]] size_t narrow_blocks(const float* stored, size_t count, uint8_t* raw) {
  const size_t whole = count / Halves::kCount * Halves::kCount;
  for (size_t i = 0; i < whole; i += Halves::kCount) Halves::encode(stored + i, raw + 2 * i);
  return whole;
}

}  // namespace

bool are_bools(const void* raw, size_t count) {
  constexpr int kBytes = __BIGGEST_ALIGNMENT__;  // That of the widest vectors.
  using Words = uint64_t __attribute__((vector_size(kBytes)));
  const auto* next = static_cast<const uint8_t*>(raw);
  Words seen = {}, some, more;
  for (; count >= 2 * kBytes; count -= 2 * kBytes, next += 2 * kBytes) {
    std::memcpy(&some, next, kBytes);
    std::memcpy(&more, next + kBytes, kBytes);
    seen |= some | more;
  }
  uint64_t all = 0;
  for (int i = 0; i < kBytes / 8; ++i) all |= seen[i];
  while (count > 0) all |= next[--count];
  return (all & ~uint64_t{0x0101010101010101}) == 0;
}

void widen(ElementType type, const void* raw, size_t count, void* stored) {
  if (count == 0) return;
  const auto* bytes = static_cast<const uint8_t*>(raw);
  auto* integers = static_cast<uint8_t*>(stored);
  if (!kNarrow.contains(type)) {
    std::memcpy(stored, raw, raw_bytes(type, count));
    for (size_t i = 0; type == kBool && i < count; ++i) integers[i] = bytes[i] != 0 ? 1 : 0;
    return;
  }
  require_extra<Extra::kNarrowTypes>();
  auto* floats = static_cast<float*>(stored);
  const int bits = serialized_bits(type);
  size_t i = type == kFloat16    ? widen_blocks<Float16Block>(bytes, count, floats)
             : type == kBfloat16 ? widen_blocks<Block<Bfloat16>>(bytes, count, floats)
                                 : 0;
  for (; i < count; ++i) {
    const uint8_t* first = bytes + i * bits / 8;
    const uint32_t code =
        bits == 16 ? first[0] | first[1] << 8 : *first >> (i * bits % 8) & ((1U << bits) - 1);
    if (stored_as(type) == kFloat) {
      floats[i] = decode_minifloat(type, code);
    } else {
      const uint32_t sign = stored_as(type) == kInt8 ? 1U << (bits - 1) : 0;
      integers[i] = (code ^ sign) - sign;
    }
  }
}

void narrow(ElementType type, const void* stored, size_t count, void* raw) {
  if (count == 0) return;
  if (!kNarrow.contains(type)) {
    std::memcpy(raw, stored, raw_bytes(type, count));
    return;
  }
  require_extra<Extra::kNarrowTypes>();
  auto* bytes = static_cast<uint8_t*>(raw);
  const auto* floats = static_cast<const float*>(stored);
  const int bits = serialized_bits(type);
  size_t i = type == kFloat16    ? narrow_blocks<Float16Block>(floats, count, bytes)
             : type == kBfloat16 ? narrow_blocks<Block<Bfloat16>>(floats, count, bytes)
                                 : 0;
  for (; i < count; ++i) {
    const uint32_t code = stored_as(type) == kFloat
                              ? encode_minifloat(type, floats[i])
                              : static_cast<const uint8_t*>(stored)[i] & ((1U << bits) - 1);
    uint8_t* first = bytes + i * bits / 8;
    const size_t shift = i * bits % 8;
    *first = shift == 0 ? code : *first | code << shift;
    if (bits == 16) first[1] = code >> 8;
  }
}

}  // namespace opkiln
