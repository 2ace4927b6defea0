// Parts of the library that only some models need, and that a library optimised for size may lack.
#pragma once

#include <cstdint>

#include "base/enum_set.h"

namespace opkiln {

// Stored usage and built libraries hold these numbers: add to the end only.
enum class Extra : uint8_t {
  kExternalWeights,
  kSparseWeights,
  kFunctions,
  kNarrowTypes,  // Floats below 32 bits, and integers below 8.
  kContainers,   // Sequences, maps and optionals.
  kProfiling,
  kFastPaths,
  kStrings,
  kIntegerProducts,
  kSubgraphs,
  kLoops,  // Subgraphs other than the branches of an If.
  kOverrides,
  kUnsortedNodes,
  kPlainConstants,  // Constant nodes that hold numbers or strings instead of a tensor.
  kIndexTypes,      // The `required` types of each kernel, which a config leaves unsaid.
  kFolding,         // Without it, the scales and shifts after a product run on their own.

  // Variants of operators; see Declaration::extras.
  kAutoPad,
  kOldBroadcasting,
  kTraining,
  kRareCells,
  kScaledGemm,
  kQuantizedAxes,
  kAsymmetricWeights,
};
using ExtraSet = EnumSet<Extra>;
constexpr ExtraSet operator|(Extra a, Extra b) { return ExtraSet(a) | b; }

inline constexpr ExtraSet kAllExtras =
    ExtraSet::from_bits((2U << static_cast<int>(Extra::kAsymmetricWeights)) - 1);

// Today's libraries all have the others, which those of earlier releases may lack.
inline constexpr ExtraSet kOptionalExtras = kAllExtras - (Extra::kIntegerProducts | Extra::kFolding);

constexpr const char* name_of(Extra extra) {
  switch (extra) {
    case Extra::kExternalWeights: return "external weights";
    case Extra::kSparseWeights: return "sparse weights";
    case Extra::kFunctions: return "local functions";
    case Extra::kNarrowTypes: return "narrow types";
    case Extra::kContainers: return "sequences, maps or optionals";
    case Extra::kProfiling: return "profiling";
    case Extra::kFastPaths: return "fast paths";
    case Extra::kStrings: return "strings";
    case Extra::kIntegerProducts: return "products of integers";
    case Extra::kSubgraphs: return "subgraphs";
    case Extra::kLoops: return "loops";
    case Extra::kOverrides: return "overridable initializers";
    case Extra::kUnsortedNodes: return "unsorted nodes";
    case Extra::kPlainConstants: return "Constants without a tensor";
    case Extra::kIndexTypes: return "spare index types";
    case Extra::kFolding: return "folded scales";
    case Extra::kAutoPad: return "auto_pad";
    case Extra::kOldBroadcasting: return "broadcasting from an axis";
    case Extra::kTraining: return "training_mode";
    case Extra::kRareCells: return "rare recurrent options";
    case Extra::kScaledGemm: return "alpha or beta in products";
    case Extra::kQuantizedAxes: return "scales by axis or block";
    case Extra::kAsymmetricWeights: return "zero points in filters";
  }
  return "";
}

// A build defines the macro for the sources that include this file.
#if !defined(OPKILN_WITHOUT)
#define OPKILN_WITHOUT 0
#endif
inline constexpr ExtraSet kOmitted = ExtraSet::from_bits(OPKILN_WITHOUT);

[[gnu::always_inline]] constexpr bool built_with(Extra extra) {
  return (kOmitted.bits >> static_cast<int>(extra) & 1) == 0;
}

[[noreturn, gnu::cold]] void fail_without(const char* name);

// Where the extra is left out, so is the code after this call.
template <Extra kExtra>
[[gnu::always_inline]] inline void require_extra() {
  constexpr const char* kName = name_of(kExtra);
  if constexpr (!built_with(kExtra)) fail_without(kName);
}

// The same where the reader finds that a model needs it, which the server learns from `used`.
template <Extra kExtra>
[[gnu::always_inline]] inline void use_extra(ExtraSet& used) {
  require_extra<kExtra>();
  used |= kExtra;
}

}  // namespace opkiln
