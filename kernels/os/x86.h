// What an x86 CPU says of itself. __builtin_cpu_supports would add 4 KB to a library.
#pragma once

#if defined(__x86_64__)
#include <cpuid.h>

#include <cstdint>

#include "os/any_cpu.h"

namespace opkiln::os {

// The registers of CPUID's answers, to be tested with the masks of <cpuid.h>.
struct X86Features {
  uint32_t basic;       // Leaf 1, ECX.
  uint32_t extended;    // Leaf 0x80000001, ECX.
  uint32_t structured;  // Leaf 7, EBX.
  bool saves_avx;       // Whether the system saves those registers.
  bool saves_avx512;
  bool has_avx_vnni;     // Each of these includes the system's part.
  bool has_avx512_vnni;  // With the narrower registers of AVX-512 VL too.
};

// A virtual machine takes microseconds to answer, so ask once. Each file has its own copy, as any CPU may run
// it.
[[maybe_unused]] OPKILN_ANY_CPU static X86Features x86_features() {
  uint32_t highest_leaf = 0, basic = 0, extended = 0, subleaves = 0, structured = 0, more = 0, newer = 0;
  uint32_t state = 0, a = 0, b = 0, c = 0, d = 0;
  __cpuid(0, highest_leaf, b, c, d);
  __cpuid(1, a, b, basic, d);
  __cpuid(0x80000001, a, b, extended, d);
  if (highest_leaf >= 7) __cpuid_count(7, 0, subleaves, structured, more, d);
  if (subleaves >= 1) __cpuid_count(7, 1, newer, b, c, d);
  if ((basic & bit_OSXSAVE) != 0) asm volatile("xgetbv" : "=a"(state), "=d"(d) : "c"(0));

  constexpr uint32_t kAvxState = 0x06, kAvx512State = 0xe6, kAvxVnni = 1 << 4;
  const bool avx = (~state & kAvxState) == 0, avx512 = (~state & kAvx512State) == 0;
  return {basic,
          extended,
          structured,
          avx,
          avx512,
          avx && (newer & kAvxVnni) != 0,
          avx512 && (structured & bit_AVX512VL) != 0 && (more & bit_AVX512VNNI) != 0};
}

}  // namespace opkiln::os
#endif
