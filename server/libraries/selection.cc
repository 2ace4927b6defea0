#include "server/libraries/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "declarations/declarations.h"

namespace opkiln {
namespace {

using Types = std::array<TypeSet, kMaxTypeArguments>;

// Under a global list ONNX Runtime keeps these where shapes, indexes and conditions pass, and lists rely on
// it.
constexpr TypeSet kKeptUnderGlobalLists = kIndexes | kBool;

// The other origins say what ONNX Runtime would run. Constant nodes become weights as a model is read.
bool runs_here(const UsageRow& row) {
  return (row.origin == Origin::kNode || row.origin == Origin::kConfig || row.origin == Origin::kPin) &&
         !(row.domain == model::kOnnxDomain && row.op == "Constant");
}

// A sequence or an optional counts as what it holds.
const ValueType& held_type(const UsageRow& row, KernelRecord::Argument argument) {
  return argument.index < 0 ? kAbsentType : argument_type(row, argument.is_output, argument.index).held();
}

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
  }
  if (!selection.reads_onnx && !selection.reads_ort) selection.reads_onnx = selection.reads_ort = true;
  return selection;
}

std::string operator_name(const UsageRow& row) {
  return row.domain == model::kOnnxDomain ? row.op : row.domain + ":" + row.op;
}

// The types of a row that a kernel lacks, as text; empty if it has them all.
std::string lacking_types(const std::string& id, const KernelChoice& held, const UsageRow& row) {
  const auto declared = declared_kernels().find(id);
  Combination needed{};
  std::vector<std::string> names;
  bool fits = true;
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    const ValueType& type = held_type(row, held.arguments[i]);
    if (type.is_absent()) continue;
    if (!type.is_any()) {
      needed[i] = type.element();
      fits &= held.types[i].contains(needed[i]);
      names.push_back(type.text());
    } else if (row.origin == Origin::kNode) {
      fits &= declared != declared_kernels().end() &&
              held.types[i].contains(declared->second.declaration.arguments[i].defaults);
      names.emplace_back("an unknown type");
    }
  }
  fits &= held.combinations.empty() ||
          std::any_of(held.combinations.begin(), held.combinations.end(),
                      [&](const Combination& listed) { return serves(listed, needed); });
  return fits ? "" : fmt::format("{}", fmt::join(names, ", "));
}

void add_misses(const Selection& library, const std::string& member, const UsageRow& row,
                std::vector<Miss>& found) {
  const auto miss = [&](std::string type, std::string feature, const std::string& what) {
    found.push_back({member, row.node_names, row.domain, row.op, row.version, std::move(type),
                     std::move(feature), "no kernel for " + operator_name(row) + what});
  };
  const auto kernel = library.kernels.find(kernel_id(row.domain, row.op));
  if (kernel == library.kernels.end()) {
    const bool typed = !row.inputs.empty() && row.inputs[0] != kAbsentType && row.inputs[0] != kAnyType;
    return typed ? miss(row.inputs[0].text(), "", " with " + row.inputs[0].text()) : miss("", "", "");
  }
  const KernelChoice& held = kernel->second;
  if (row.origin == Origin::kNode && (row.version < held.first_version || row.version > held.last_version)) {
    return miss("", "", fmt::format(" of opset {}", row.version));
  }
  if (const std::string types = lacking_types(kernel->first, held, row); !types.empty())
    miss(types, "", " with " + types);
  for (Feature feature : row.features - held.features) {
    miss("", name_of(feature), fmt::format(" with the feature '{}'", name_of(feature)));
  }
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

std::vector<Miss> misses(const Selection& library, std::span<const MemberUsage> members) {
  std::vector<Miss> found;
  for (const MemberUsage& member : members) {
    const MemberFormat format = member.usage.format;
    if ((format == MemberFormat::kOnnx && !library.reads_onnx) ||
        (format == MemberFormat::kOrt && !library.reads_ort)) {
      found.push_back(
          {.member = member.name,
           .reason = fmt::format("no reader for {} files", format == MemberFormat::kOrt ? ".ort" : ".onnx")});
    }
    for (const UsageRow& row : member.usage.rows) {
      if (runs_here(row)) add_misses(library, member.name, row, found);
    }
  }
  return found;
}

}  // namespace opkiln
