#include "server/libraries/selection.h"

#include "declarations/declarations.h"
#include "server/libraries/kernel_rows.h"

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

KernelChoice least_of(const Declaration& kernel) {
  KernelChoice choice = {.first_version = kernel.since, .last_version = last_version(kernel)};
  bool all_have_required = true;
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    const TypeArgument& argument = kernel.arguments[i];
    choice.arguments[i] = {static_cast<int8_t>(argument.index), argument.is_output};
    choice.types[i] = argument.required;
    all_have_required &= argument.index < 0 || !argument.required.empty();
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
  if (!selection.kernels.contains(id)) selection.kernels[id] = least_of(kernel);
  KernelChoice& choice = selection.kernels[id];
  choice.features |= kernel.features & (row.features.empty() ? kAllFeatures : row.features);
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

}  // namespace

Selection select(std::span<const MemberUsage> members, std::optional<TypeSet> global_types) {
  Selection selection;
  for (const MemberUsage& member : members) {
    const Usage& usage = member.usage;
    selection.reads_onnx |= usage.format == MemberFormat::kOnnx || usage.format == MemberFormat::kConfig;
    selection.reads_ort |= usage.format == MemberFormat::kOrt || usage.format == MemberFormat::kConfig;
    const TypeSet allowed = usage.global_types.value_or(kAllTypes) & global_types.value_or(kAllTypes);
    if (usage.all_operators) add_everything(selection, allowed);
    for (const UsageRow& row : usage.rows) {
      if (!runs_here(row)) continue;
      const auto kernel = declared_kernels().find(kernel_id(row.domain, row.op));
      if (kernel != declared_kernels().end()) add(selection, kernel->second.declaration, row, allowed);
    }
  }
  return normalized(std::move(selection));
}

Selection select_all() {
  Selection selection;
  add_everything(selection, kAllTypes);
  return normalized(std::move(selection));
}

}  // namespace opkiln
