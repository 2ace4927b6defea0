// The algebra of type control, all of it at compile time:
//
//   enabled = required + (default ∩ allowed)
//
// where a list that is absent does not restrict. A list for all operators is the server's to resolve, as it
// limits only what a member leaves open. A small library for models whose types are all known has no required
// ones.
#pragma once

#include <span>

#include "selection/declaration.h"

namespace opkiln {

// One line of a type header.
struct Rule {
  enum class Kind {
    kNothing,
    kKeepAll,
    kKeep,
    kAllowTypes,

    kAllowCombination,
    kAllowFeatures
  };

  Kind kind = Kind::kNothing;
  std::string_view id;
  int argument = 0;
  TypeSet types;
  Combination combination{};
  FeatureSet features;
};
using Rules = std::span<const Rule>;

constexpr bool is_kept(const Declaration& kernel, Rules rules) {
  for (const Rule& rule : rules) {
    if (rule.kind == Rule::Kind::kKeepAll) return true;
    if (rule.kind == Rule::Kind::kKeep && rule.id == kernel.id) return true;
  }
  return false;
}

constexpr TypeSet allowed_types(const Declaration& kernel, int argument, Rules rules) {
  if (!is_kept(kernel, rules)) return {};
  TypeSet types = kernel.arguments[argument].defaults;
  for (const Rule& rule : rules) {
    if (rule.kind == Rule::Kind::kAllowTypes && rule.id == kernel.id && rule.argument == argument) {
      types = types & rule.types;
    }
  }
  return types;
}

constexpr TypeSet enabled_types(const Declaration& kernel, int argument, Rules rules) {
  const TypeSet types = allowed_types(kernel, argument, rules);
  const bool has_required = is_kept(kernel, rules) && built_with(Extra::kIndexTypes);
  return has_required ? types | kernel.arguments[argument].required : types;
}

constexpr TypeSet served_types(const Declaration& kernel, int argument, Rules rules) {
  return kernel.arguments[argument].served_by(enabled_types(kernel, argument, rules));
}

constexpr FeatureSet enabled_features(const Declaration& kernel, Rules rules) {
  FeatureSet features = is_kept(kernel, rules) ? kernel.features : FeatureSet();
  for (const Rule& rule : rules) {
    if (rule.kind == Rule::Kind::kAllowFeatures && rule.id == kernel.id) features = features & rule.features;
  }
  return features;
}

constexpr bool lists_combination(const Declaration& kernel, const Rule& rule) {
  return rule.kind == Rule::Kind::kAllowCombination && rule.id == kernel.id;
}

constexpr int listed_combinations(const Declaration& kernel, Rules rules) {
  int count = 0;
  for (const Rule& rule : rules) count += lists_combination(kernel, rule);
  return count;
}

// The served types of `argument`, once the arguments before it have the types in `chosen`.
constexpr TypeSet enabled_after(const Declaration& kernel, int argument, Combination chosen, Rules rules) {
  const TypeSet types = served_types(kernel, argument, rules);
  if (listed_combinations(kernel, rules) == 0) return types;
  TypeSet listed;
  for (const Rule& rule : rules) {
    bool continues = lists_combination(kernel, rule);
    for (int before = 0; before < argument; ++before) {
      continues &= stored_as(rule.combination[before]) == stored_as(chosen[before]);
    }
    if (continues) listed |= rule.combination[argument];
  }
  return types & input(0, types).served_by(listed);
}

}  // namespace opkiln
