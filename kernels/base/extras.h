// Parts of the library that belong to no kernel, and that a library optimised for size may lack.
#pragma once

#include <cstdint>

#include "base/enum_set.h"
#include "base/word_list.h"

namespace opkiln {

// Stored usage and built libraries hold these numbers: add to the end only.
enum class Extra : uint8_t {
  kExternalWeights,
  kSparseWeights,
  kFunctions,
  kNarrowTypes,  // Floats below 32 bits, and integers below 8.
  kContainers,   // Sequences, maps and optionals as a model's inputs and outputs.
  kProfiling,
  kFastPaths,
};
using ExtraSet = EnumSet<Extra>;
inline constexpr ExtraSet kAllExtras = ExtraSet::from_bits((2U << static_cast<int>(Extra::kFastPaths)) - 1);

inline const char* name_of(Extra extra) {
  return nth_word(
      "external weights\0sparse weights\0local functions\0narrow types\0"
      "sequences, maps or optionals as inputs or outputs\0profiling\0fast paths",
      static_cast<int>(extra));
}

// A build defines the macro for the sources that include this file.
#if !defined(OPKILN_WITHOUT)
#define OPKILN_WITHOUT 0
#endif
inline constexpr ExtraSet kOmitted = ExtraSet::from_bits(OPKILN_WITHOUT);

constexpr bool built_with(Extra extra) { return !kOmitted.contains(extra); }

[[noreturn, gnu::cold]] void fail_without(Extra extra);

// Where the extra is left out, so is the code after this call.
[[gnu::always_inline]] inline void require_extra(Extra extra) {
  if (kOmitted.bits >> static_cast<int>(extra) & 1) fail_without(extra);
}

}  // namespace opkiln
