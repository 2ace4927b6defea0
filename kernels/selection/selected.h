// Binds type control to this build's type header, opkiln_selection.h. The server gives each source file only
// its own slice of that header, so everything here has internal linkage.
#pragma once

#include "selection/type_control.h"

namespace opkiln {

constexpr Rule kRules[] = {
#if defined(OPKILN_ALL_KERNELS)
    {.kind = Rule::Kind::kKeepAll},
#elif defined(OPKILN_DECLARATIONS_ONLY)
    {},
#else
    {},
#define OPKILN_READ(format)
#define OPKILN_REWRITE(pattern)
#define OPKILN_APPLY(pass)
#define OPKILN_KEEP(kernel) {.kind = Rule::Kind::kKeep, .id = #kernel},
#define OPKILN_ALLOW_TYPES(kernel, position, set) \
  {.kind = Rule::Kind::kAllowTypes, .id = #kernel, .argument = (position), .types = TypeSet(set)},
#define OPKILN_ALLOW_COMBINATION(kernel, ...) \
  {.kind = Rule::Kind::kAllowCombination, .id = #kernel, .combination = {__VA_ARGS__}},
#define OPKILN_ALLOW_FEATURES(kernel, set) \
  {.kind = Rule::Kind::kAllowFeatures, .id = #kernel, .features = FeatureSet(set)},
#include "opkiln_selection.h"
#endif
};

// The types that this build has the code for, at one of a kernel's type arguments.
static constexpr TypeSet enabled(const Declaration& kernel, int argument = 0) {
  return served_types(kernel, argument, kRules);
}

// For nested dispatch in a `combined` kernel: the types that may follow those chosen so far.
static constexpr TypeSet enabled_with(const Declaration& kernel, ElementType first,
                                      ElementType second = kUndefined) {
  return enabled_after(kernel, second == kUndefined ? 1 : 2, {first, second}, kRules);
}

static constexpr bool enabled(const Declaration& kernel, Feature feature) {
  return enabled_features(kernel, kRules).contains(feature);
}

}  // namespace opkiln
