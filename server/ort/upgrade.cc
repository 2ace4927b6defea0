#include "server/ort/upgrade.h"

#include "server/ort/plan.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

std::vector<std::string> types_kept(const Plan::Operator& op) {
  if (op.tracking == nullptr) return {"*"};
  std::vector<std::string> types;
  if (op.tracking->by_triples()) {
    if (!op.limit.lists_triples()) return {"*"};
    for (const auto& [indices, depth, values] : op.limit.triples)
      types.push_back(concat(name_of(indices), " ", name_of(depth), " ", name_of(values)));
    return types;
  }
  for (size_t position = 0; position < op.tracking->arguments.size(); ++position) {
    const std::string argument = position == 0 ? "" : describe(op.tracking->arguments[position]) + ": ";
    if (op.limit.types[position] == kAllTypes) {
      types.push_back(argument + "*");
    } else {
      for (const ElementType type : op.limit.types[position]) types.push_back(argument + name_of(type));
    }
  }
  return types;
}

}  // namespace

std::vector<KernelChange> compare_runtimes(std::span<const MemberUsage> members, const Runtime& before,
                                           const Runtime& after, Optimization optimization,
                                           Architectures architectures) {
  std::map<OperatorId, KernelChange> by_operator;
  const auto fill = [&](const Runtime& runtime, KernelChange::Side KernelChange::*side) {
    const ExportOptions options{
        .optimization = optimization, .runtime = &runtime, .architectures = architectures};
    for (const auto& [id, op] : make_plan(prepare(members, options), options).operators) {
      KernelChange::Side& held =
          by_operator.try_emplace(id, KernelChange{id.domain, id.op}).first->second.*side;
      for (const int version : op.versions) {
        // A config's number may be any opset.
        const Schema* schema = find_schema(id.domain, id.op, version);
        if (schema != nullptr && runtime.serving_range(id.domain, id.op, schema->since_version))
          held.versions.push_back(version);
      }
      if (!held.versions.empty()) held.types = types_kept(op);
    }
  };
  fill(before, &KernelChange::before);
  fill(after, &KernelChange::after);
  std::vector<KernelChange> changes;
  for (auto& [id, change] : by_operator) {
    if (change.before != change.after) changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace opkiln::ort
