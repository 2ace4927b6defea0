#include "server/ort/global_types.h"

#include <algorithm>

#include "server/base/error.h"
#include "server/ort/hidden_needs.h"
#include "server/ort/names.h"
#include "server/ort/plan.h"
#include "server/ort/runtime.h"
#include "server/ort/tracked.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

constexpr size_t kMostBreaks = 10;

TypeSet known(TypeSet types) { return types != kAllTypes ? types : TypeSet(); }

// Unlike what ONNX Runtime runs in its place, a node without a kernel needs nothing.
TypeSet lacking(TypeSet allowed, const MemberUsage& member, const UsageRow& row,
                const ExportOptions& options) {
  const Runtime& runtime = *options.runtime;
  if (lost_under(allowed, row) || (member.usage.format == MemberFormat::kOnnx &&
                                   !runtime.has_kernel(row, cpus_of(options.architectures))))
    return {};
  TypeSet types = needed_from_list(runtime, row);
  if (!options.stock) {
    if (const auto host = hosting_row(row)) types |= needed_from_list(runtime, *host);
    if (!known(types_of(row, {})).empty()) {
      for (const UsageRow& lender : lending_rows(runtime, row)) types |= needed_from_list(runtime, lender);
    }
  }
  return types - allowed;
}

}  // namespace

bool lost_under(TypeSet allowed, const UsageRow& row) {
  if (row.domain == "ai.onnx.ml") return row.op == "LabelEncoder" || row.op == "DictVectorizer";
  if (row.domain != model::kOnnxDomain && row.domain != model::kMicrosoftDomain) return false;
  if (row.op == "QuantizeLinear" || row.op == "DequantizeLinear") {
    return !(known(types_of(row, {row.op == "QuantizeLinear", 0})) & kPackedTypes).empty();
  }
  return (row.op == "Dropout" && row.version >= 12) || row.op == "GatherBlockQuantized" ||
         (row.op == "ExpandDims" && !allowed.contains(kFloat));
}

TypeSet needed_from_list(const Runtime& runtime, const UsageRow& row) {
  if (const Tracking* tracking = runtime.tracking_of(row.domain, row.op)) {
    TypeSet types;
    for (const Argument argument : tracking->arguments)
      types |= known(types_of(row, argument)) - kept_regardless(row, argument);
    return types;
  }
  // These kernels choose among types by the header, although no config tracks them.
  if (row.domain == model::kOnnxDomain && (row.op == "IsInf" || row.op == "Mod" || row.op == "EyeLike")) {
    return known(types_of(row, {row.op == "EyeLike", 0}));
  }
  return runtime.naming_types(row);
}

void check_global_types(TypeSet allowed, std::span<const MemberUsage> members, const ExportOptions& options,
                        std::vector<std::string>& warnings) {
  if (allowed.empty()) throw Error(Error::Kind::kInvalid, "the list of globally allowed types is empty");
  if (!options.runtime->global_types().contains(allowed)) {
    throw Error(Error::Kind::kInvalid, "ONNX Runtime does not accept these as globally allowed types: " +
                                           joined(cpp_names(allowed - options.runtime->global_types())));
  }
  std::vector<std::string> breaks;
  TypeSet missing;
  for (const MemberUsage& member : members) {
    TypeSet sure = member.usage.global_types.value_or(TypeSet()) - allowed, possible;
    bool has_unknown = false;
    std::string example = sure.empty() ? "" : "its own list";
    for (const UsageRow& row : member.usage.rows) {
      if (!is_exported(row.origin, options)) continue;
      const TypeSet types = lacking(allowed, member, row, options);
      const bool is_sure = row.origin != Origin::kExtendedOptimizer && row.origin != Origin::kLayoutOptimizer;
      (is_sure ? sure : possible) |= types;
      if (is_sure && !types.empty() && example.empty()) example = describe_node(row);
      if (row.origin == Origin::kNode && std::ranges::count(row.inputs, kAnyType) != 0) has_unknown = true;
    }
    if (!sure.empty())
      breaks.push_back(concat(member.name, " needs ", joined(cpp_names(sure)), ", first for ", example));
    if (!possible.empty()) {
      warnings.push_back(concat(member.name, ": ONNX Runtime's optimisers may introduce ",
                                joined(cpp_names(possible)), ", which the globally allowed types lack"));
    }
    if (has_unknown) {
      warnings.push_back(member.name +
                         ": some of its types cannot be known, and may not be globally allowed");
    }
    missing |= sure;
  }
  if (breaks.empty()) return;
  std::ranges::sort(breaks);
  if (const size_t count = breaks.size(); count > kMostBreaks) {
    breaks.resize(kMostBreaks);
    breaks.push_back(concat("and ", count - kMostBreaks, " more"));
  }
  throw Error(Error::Kind::kPrecondition, concat("the globally allowed types lack ",
                                                 joined(cpp_names(missing)), ": ", join(breaks, "; ")));
}

}  // namespace opkiln::ort
