#include "api/cpu.h"

#include <cstdint>
#include <cstdio>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace opkiln {
namespace {

#if defined(__x86_64__) && defined(__SSE4_2__)

// The bits of XCR0 by which the system says that it saves the wide registers.
[[maybe_unused]] constexpr uint32_t kAvxState = 0x06, kAvx512State = 0xe6;

// The x86-64 level that is needed and not met, or null. __builtin_cpu_supports would add 4 KB.
OPKILN_ANY_CPU const char* missing_instructions() {
  uint32_t highest_leaf = 0, basic = 0, extended = 0, structured = 0, state = 0, a = 0, b = 0, c = 0, d = 0;
  __cpuid(0, highest_leaf, b, c, d);
  __cpuid(1, a, b, basic, d);
  __cpuid(0x80000001, a, b, extended, d);
  if (highest_leaf >= 7) __cpuid_count(7, 0, a, structured, c, d);
  if ((basic & bit_OSXSAVE) != 0) asm volatile("xgetbv" : "=a"(state), "=d"(d) : "c"(0));

#if defined(__AVX512F__)
  if ((~state & kAvx512State) != 0 ||
      (~structured & (bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL)) != 0) {
    return "AVX-512 (x86-64-v4)";
  }
#endif
#if defined(__AVX2__)
  if ((~structured & (bit_AVX2 | bit_BMI | bit_BMI2)) != 0 || (~state & kAvxState) != 0 ||
      (~basic & (bit_FMA | bit_F16C | bit_MOVBE)) != 0 || (~extended & bit_LZCNT) != 0) {
    return "AVX2 and FMA (x86-64-v3)";
  }
#elif defined(__AVX__)
  if ((~state & kAvxState) != 0) return "AVX";
#endif
  return (~basic & (bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT)) != 0 ? "SSE4.2 (x86-64-v2)" : nullptr;
}

#elif defined(__aarch64__) && defined(__linux__) && defined(__ARM_FEATURE_ATOMICS)

const char* missing_instructions() {
  const uint64_t present = getauxval(AT_HWCAP);
#if defined(__ARM_FEATURE_DOTPROD)
  if ((present & HWCAP_ASIMDDP) == 0) return "the dot product of Armv8.2";
#endif
  return (present & HWCAP_ATOMICS) == 0 ? "Armv8.1" : nullptr;
}

#else

OPKILN_ANY_CPU const char* missing_instructions() { return nullptr; }

#endif

}  // namespace

OPKILN_ANY_CPU bool cpu_suffices(char* complaint) {
  const char* missing = missing_instructions();
  if (missing != nullptr && complaint != nullptr) {
    std::snprintf(complaint, sizeof(Failure::message), "this library needs %s, which this CPU lacks",
                  missing);
  }
  return missing == nullptr;
}

}  // namespace opkiln
