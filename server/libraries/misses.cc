// What members need and a library lacks: the gate's side of the verdict.
#include <algorithm>

#include "declarations/declarations.h"
#include "server/libraries/kernel_rows.h"
#include "server/libraries/selection.h"
#include "server/usage/text.h"

namespace opkiln {
namespace {

// The types of a row that a kernel lacks, as text; empty if it has them all.
std::string lacking_types(const KernelChoice& held, const UsageRow& row) {
  const DeclaredKernel* declared = kernel_for(row.domain, row.op);
  Combination needed{};
  std::vector<std::string> names;
  bool fits = true;
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    const ValueType& type = held_type(row, held.arguments[i]);
    if (type.is_absent()) continue;
    if (!type.is_any()) {
      needed[i] = type.element();
      fits &= held.served[i].contains(needed[i]);
      names.push_back(type.text());
    } else if (row.origin == Origin::kNode) {
      fits &= declared != nullptr && held.served[i].contains(declared->declaration.arguments[i].defaults);
      names.emplace_back("an unknown type");
    }
  }
  fits &= held.combinations.empty() || std::ranges::any_of(held.combinations, [&](const Combination& listed) {
            return serves(listed, needed);
          });
  return fits ? "" : joined(names);
}

// A library sees the opset that an .onnx file imports, and not the operator's own version.
int version_at_load(const Usage& usage, const UsageRow& row) {
  const auto imported = usage.opsets.find(row.domain);
  return imported != usage.opsets.end() ? std::max(imported->second, row.version) : row.version;
}

std::vector<Miss> misses_of(const Selection& library, const MemberUsage& member, const UsageRow& row) {
  const auto miss = [&](std::string type, std::string feature, const std::string& what) {
    return Miss{member.name,        row.node_names,
                row.domain,         row.op,
                row.version,        std::move(type),
                std::move(feature), concat("no kernel for ", qualified_name(row.domain, row.op), what)};
  };
  const auto kernel = library.kernels.find(kernel_id(row.domain, row.op));
  if (kernel == library.kernels.end()) {
    const bool typed = !row.inputs.empty() && row.inputs[0] != kAbsentType && row.inputs[0] != kAnyType;
    return {typed ? miss(row.inputs[0].text(), "", " with " + row.inputs[0].text()) : miss("", "", "")};
  }
  const KernelChoice& held = kernel->second;
  const int version = version_at_load(member.usage, row);
  if (row.origin == Origin::kNode && (version < held.first_version || version > held.last_version))
    return {miss("", "", concat(" of opset ", version))};
  std::vector<Miss> found;
  if (const std::string types = lacking_types(held, row); !types.empty())
    found.push_back(miss(types, "", " with " + types));
  for (const Feature feature : row.features - held.features - kHints)
    found.push_back(miss("", name_of(feature), concat(" with the feature '", name_of(feature), "'")));
  return found;
}

std::string reason_for(const Demand& demand) {
  if (demand.op.empty()) return "no support for " + demand.what;
  return concat("no kernel for ", qualified_name(demand.domain, demand.op), " with ", demand.what);
}

bool is_supplied(const Selection& library, const UsageRow& row, const CustomOps& custom) {
  return runs_here(row) && custom.covers(row.domain, row.op) &&
         !library.kernels.contains(kernel_id(row.domain, row.op));
}

void add_misses(const Selection& library, const MemberUsage& member, const CustomOps& custom,
                std::vector<Miss>& found) {
  static const Selection everything = select_all();
  const MemberFormat format = member.usage.format;
  if (format == MemberFormat::kOnnx ? !library.reads_onnx
                                    : format == MemberFormat::kOrt && !library.reads_ort) {
    found.push_back(
        {.member = member.name,
         .reason = concat("no reader for ", format == MemberFormat::kOrt ? ".ort" : ".onnx", " files")});
  }
  for (const Extra extra : member.usage.extras& library.omitted)
    found.push_back(
        {.member = member.name,
         .reason = concat("no support for ", name_of(extra), " in a library optimised for size")});
  for (const Demand& demand : member.usage.demands) {
    const bool is_final = demand.kind == Demand::Kind::kRefusal;
    if (!is_final && demand.revision <= library.revision) continue;
    found.push_back({member.name, demand.node_names, demand.domain, demand.op, demand.version, "", "",
                     reason_for(demand), is_final});
  }
  for (const UsageRow& row : member.usage.rows) {
    if (is_idle_cast(row) && library.revision >= kIdleCastRevision) continue;
    if (is_supplied(library, row, custom)) continue;
    std::vector<Miss> lacking = runs_here(row) ? misses_of(library, member, row) : std::vector<Miss>();
    if (lacking.empty()) continue;
    std::vector<Miss> final = misses_of(everything, member, row);
    for (Miss& miss : final) {
      miss.is_final = true;
      miss.is_unknown = kernel_for(row.domain, row.op) == nullptr;
    }
    std::ranges::move(final.empty() ? lacking : final, std::back_inserter(found));
  }
}

}  // namespace

std::vector<Miss> misses(const Selection& library, std::span<const MemberUsage> members,
                         const CustomOps& custom) {
  std::vector<Miss> found;
  for (const MemberUsage& member : members) add_misses(library, member, custom, found);
  return found;
}

std::set<std::string> supplied_by_app(const Selection& library, const Usage& usage, const CustomOps& custom) {
  std::set<std::string> names;
  for (const UsageRow& row : usage.rows) {
    if (is_supplied(library, row, custom)) names.insert(row.domain + ':' + row.op);
  }
  return names;
}

std::set<std::string> unknown_operators(std::span<const Miss> misses) {
  std::set<std::string> names;
  for (const Miss& miss : misses) {
    if (miss.is_unknown) names.insert(miss.domain + ':' + miss.op);
  }
  return names;
}

std::vector<std::string> doubts(const Usage& usage) {
  std::vector<std::string> lines;
  for (const Demand& demand : usage.demands) {
    if (demand.kind != Demand::Kind::kDoubt) continue;
    const std::string place =
        demand.node_names.empty() ? "" : concat(" at node '", demand.node_names[0], "'");
    lines.push_back(
        concat("there is ", reason_for(demand), "; the file does not tell whether that occurs", place));
  }
  return lines;
}

}  // namespace opkiln
