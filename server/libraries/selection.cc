#include "server/libraries/selection.h"

#include <fnmatch.h>

#include <algorithm>

#include "declarations/declarations.h"
#include "server/libraries/kernel_rows.h"
#include "support/text.h"
#include "types/stored.h"

namespace opkiln {
namespace {

using Types = std::array<TypeSet, kMaxTypeArguments>;

// Under a global list ONNX Runtime keeps these where shapes, indexes and conditions pass, and lists rely on
// it.
constexpr TypeSet kKeptUnderGlobalLists = kIndexes | kBool;

std::set<Combination> cross_product(const Types& types) {
  std::set<Combination> product = {Combination{}};
  for (int i = 0; i < kMaxTypeArguments && !types[i].empty(); ++i) {
    std::set<Combination> longer;
    for (Combination combination : product) {
      for (ElementType type : types[i]) {
        combination[i] = type;
        longer.insert(combination);
      }
    }
    product = std::move(longer);
  }
  return product;
}

KernelChoice least_of(const Declaration& kernel, bool has_index_types) {
  KernelChoice choice = {.first_version = kernel.since, .last_version = last_version(kernel)};
  bool all_have_required = true;
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    const TypeArgument& argument = kernel.arguments[i];
    choice.arguments[i] = {static_cast<int8_t>(argument.index), argument.is_output};
    if (has_index_types) choice.types[i] = argument.required;
    all_have_required &= argument.index < 0 || !choice.types[i].empty();
  }
  if (kernel.combined && all_have_required) choice.combinations = cross_product(choice.types);
  return choice;
}

// The types for an argument that a row leaves open. A model's unknown type may be any, whatever lists say.
TypeSet open_types(const TypeArgument& argument, const UsageRow& row, TypeSet allowed) {
  if (row.origin == Origin::kNode) return argument.defaults;
  const TypeSet types = row.origin == Origin::kConfig ? argument.defaults_at(row.version) : argument.defaults;
  const TypeSet limited = types & (allowed | kKeptUnderGlobalLists);
  return limited.empty() ? types : limited;
}

void add(Selection& selection, const Declaration& kernel, const UsageRow& row, TypeSet allowed) {
  const std::string id(kernel.id);
  if (!selection.kernels.contains(id))
    selection.kernels[id] = least_of(kernel, !selection.omitted.contains(Extra::kIndexTypes));
  KernelChoice& choice = selection.kernels[id];
  choice.features |=
      kernel.features & (row.features.empty() && row.origin != Origin::kNode ? kAllFeatures : row.features);
  Types wanted;
  for (int i = 0; i < kernel.argument_count(); ++i) {
    const ValueType& held = held_type(row, choice.arguments[i]);
    const TypeArgument& argument = kernel.arguments[i];
    wanted[i] = held.is_any() ? open_types(argument, row, allowed) : argument.defaults & held.element();
    choice.types[i] |= wanted[i];
  }
  if (kernel.combined) choice.combinations.merge(cross_product(wanted));
}

void add_everything(Selection& selection, TypeSet allowed) {
  for (const auto& [id, kernel] : declared_kernels())
    add(selection, kernel.declaration, {.origin = Origin::kPin}, allowed);
}

// Equal libraries must have equal selections.
Selection normalized(Selection selection) {
  for (auto& [id, choice] : selection.kernels) {
    if (choice.combinations == cross_product(choice.types)) choice.combinations.clear();
    const Declaration& kernel = declared_kernels().at(id).declaration;
    for (int i = 0; i < kMaxTypeArguments; ++i)
      choice.served[i] = kernel.arguments[i].served_by(choice.types[i]);
  }
  if (!selection.reads_onnx && !selection.reads_ort) selection.reads_onnx = selection.reads_ort = true;
  return selection;
}

// A config or a pin does not say how its models are stored, nor what their inputs and attributes are.
ExtraSet extras_needed_by(std::span<const MemberUsage> members) {
  ExtraSet needed;
  for (const MemberUsage& member : members) {
    const bool is_model =
        member.usage.format == MemberFormat::kOnnx || member.usage.format == MemberFormat::kOrt;
    needed |= is_model ? member.usage.extras : kAllExtras - (Extra::kProfiling | Extra::kFastPaths);
  }
  return needed;
}

// Drops the hints, and adds the extras that come with the kernels' types.
Selection for_size(Selection selection) {
  for (auto& [id, choice] : selection.kernels) {
    choice.features = choice.features - kHints;
    for (const TypeSet types : choice.types) selection.omitted = selection.omitted - extras_for(types);
  }
  return selection;
}

// `wanted` is "KERNEL", or "KERNEL:x" for a type or a feature.
bool holds(const Selection& selection, const std::string& wanted) {
  const std::vector<std::string> words = split(wanted, ':');
  const auto kernel = selection.kernels.find(words[0]);
  if (kernel == selection.kernels.end() || words.size() == 1) return kernel != selection.kernels.end();
  bool found = false;
  for (const Feature feature : kernel->second.features) found |= words[1] == name_of(feature);
  for (const ElementType type : kernel->second.types[0]) found |= words[1] == name_of(type);
  return found;
}

}  // namespace

Selection select(std::span<const MemberUsage> members, std::optional<TypeSet> global_types, Optimize optimize,
                 const CustomOps& custom) {
  Selection selection = {.has_custom_operators = !custom.empty()};
  if (optimize == Optimize::kSize) selection.omitted = kOptionalExtras - extras_needed_by(members);
  // A model need not say what types such an operator gives.
  if (!custom.empty()) selection.omitted = selection.omitted - (Extra::kStrings | Extra::kNarrowTypes);
  for (const MemberUsage& member : members) {
    const Usage& usage = member.usage;
    selection.reads_onnx |= usage.format == MemberFormat::kOnnx || usage.format == MemberFormat::kConfig;
    selection.reads_ort |= usage.format == MemberFormat::kOrt || usage.format == MemberFormat::kConfig;
    const TypeSet allowed = usage.global_types.value_or(kAllTypes) & global_types.value_or(kAllTypes);
    if (usage.all_operators) add_everything(selection, allowed);
    for (const UsageRow& row : usage.rows) {
      if (!runs_here(row) || is_idle_cast(row)) continue;
      const auto kernel = declared_kernels().find(kernel_id(row.domain, row.op));
      if (kernel != declared_kernels().end()) add(selection, kernel->second.declaration, row, allowed);
    }
  }
  return normalized(optimize == Optimize::kSize ? for_size(std::move(selection)) : std::move(selection));
}

Selection select_all(Optimize optimize) {
  const MemberUsage everything = {.usage = {.format = MemberFormat::kConfig, .all_operators = true}};
  return select({&everything, 1}, {}, optimize);
}

std::vector<const DeclaredOptimization*> optimizations_of(const Selection& selection) {
  std::vector<const DeclaredOptimization*> chosen;
  const auto is_there = [&](const std::string& wanted) {
    if (wanted == "speed") return !selection.is_small();
    const auto matches = [&](const auto& kernel) {
      return fnmatch(wanted.c_str(), kernel.first.c_str(), 0) == 0;
    };
    return holds(selection, wanted) || std::ranges::any_of(selection.kernels, matches) ||
           std::ranges::count(chosen, wanted, &DeclaredOptimization::name) != 0;
  };
  const auto is_met = [&](const std::string& need) {
    return need.empty() || std::ranges::any_of(split(need, '|'), is_there);
  };
  for (const DeclaredOptimization& optimization : declared_optimizations()) {
    if (std::ranges::all_of(split(optimization.needs, ' '), is_met)) chosen.push_back(&optimization);
  }
  return chosen;
}

}  // namespace opkiln
