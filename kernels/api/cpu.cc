#include "api/cpu.h"

#include <cstdio>

#include "os/os.h"
#include "os/x86.h"

namespace opkiln {
namespace {

#if defined(__x86_64__) && defined(__SSE4_2__)

// The x86-64 level that is needed and not met, or null.
OPKILN_ANY_CPU const char* missing_instructions() {
  const os::X86Features cpu = os::x86_features();
#if defined(__AVX512F__)
  if (!cpu.saves_avx512 ||
      (~cpu.structured & (bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL)) != 0) {
    return "AVX-512 (x86-64-v4)";
  }
#endif
#if defined(__AVX2__)
  if ((~cpu.structured & (bit_AVX2 | bit_BMI | bit_BMI2)) != 0 || !cpu.saves_avx ||
      (~cpu.basic & (bit_FMA | bit_F16C | bit_MOVBE)) != 0 || (~cpu.extended & bit_LZCNT) != 0) {
    return "AVX2 and FMA (x86-64-v3)";
  }
#elif defined(__AVX__)
  if (!cpu.saves_avx) return "AVX";
#endif
  return (~cpu.basic & (bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT)) != 0 ? "SSE4.2 (x86-64-v2)"
                                                                                : nullptr;
}

#elif defined(__aarch64__) && defined(__ARM_FEATURE_ATOMICS)

const char* missing_instructions() {
#if defined(__ARM_FEATURE_DOTPROD)
  if (!os::cpu_has(os::ArmFeature::kDotProduct)) return "the dot product of Armv8.2";
#endif
  return os::cpu_has(os::ArmFeature::kAtomics) ? nullptr : "Armv8.1";
}

#elif defined(__arm__) && defined(__ARM_NEON)

OPKILN_ANY_CPU const char* missing_instructions() {
  return os::cpu_has(os::ArmFeature::kNeon) ? nullptr : "NEON";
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
