#include <algorithm>

#include "server/ort/config_reader.h"
#include "server/ort/derivation.h"
#include "server/ort/export.h"
#include "server/ort/global_types.h"
#include "server/ort/hidden_needs.h"
#include "server/ort/loading.h"
#include "server/ort/plan.h"
#include "server/ort/runtime.h"
#include "server/usage/schemas.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

std::string cause_of(Origin origin, const std::string& where) {
  switch (origin) {
    case Origin::kExpansion: return ", and ONNX Runtime runs it in the node's place" + where;
    case Origin::kSavedOptimization: return ", and loading the file can produce it" + where;
    case Origin::kExtendedOptimizer:
    case Origin::kLayoutOptimizer: return ", and ONNX Runtime's optimisers can introduce it" + where;
    default: return where.empty() ? "" : ", and the node needs it" + where;
  }
}

class Judge {
 public:
  Judge(const ExportOptions& options, const Plan& plan, const MemberUsage& member, std::vector<Gap>& gaps)
      : runtime_(*options.runtime),
        architectures_(options.architectures),
        plan_(plan),
        member_(member),
        gaps_(gaps) {}

  // Returns false if no node's turn would even come.
  bool check_loading() {
    const std::vector<Unloadable> verdict = unloadable(runtime_, architectures_, {&member_, 1});
    const std::string remedy =
        !verdict.empty() && verdict[0].oldest != nullptr
            ? concat("; the oldest version that can load it is ", verdict[0].oldest->version())
            : "";
    bool is_read = true;
    for (const Obstacle& obstacle : obstacles(runtime_, architectures_, member_.usage)) {
      if (obstacle.nodes == nullptr) {
        gaps_.push_back({.member = member_.name, .reason = obstacle.reason + remedy, .is_final = true});
        is_read = false;
      } else if (obstacle.is_of_form) {
        report(*obstacle.nodes, "", obstacle.reason + remedy, true);
      } else {
        const bool runs_elsewhere = !cpus_that_run(runtime_, member_.usage.format, *obstacle.nodes).empty();
        report(*obstacle.nodes, argument_type(*obstacle.nodes, false, 0).text(),
               concat("ONNX Runtime ", runtime_.version(), " has no CPU kernel for it",
                      runs_elsewhere ? " on " + joined(names_of(architectures_)) : "", remedy),
               true);
      }
    }
    return is_read;
  }

  // Of a node in an .onnx file that ONNX Runtime replaces, only the replacement is needed.
  void check(const NeededRow& needed) {
    const UsageRow& row = needed.row;
    where_ = needed.only_on.empty() ? "" : " on " + joined(names_of(needed.only_on));
    const Cpus cpus = cpus_of(architectures_);
    const bool lacks_kernel = member_.usage.format == MemberFormat::kOnnx &&
                              !runtime_.has_kernel(row, cpus) && !schemas_of(row.domain, row.op).empty();
    if (lacks_kernel && (!runtime_.serving_range(row.domain, row.op, row.version) ||
                         !runtime_.has_kernel(in_float(row), cpus)))
      return;
    if (!check_listed(row) || lacks_kernel) return;
    check_types(row);
    if (const auto host = hosting_row(row); host && check_listed(*host)) check_types(*host);
    for (const UsageRow& lender : lending_rows(runtime_, row)) {
      if (open().contains(types_of(lender, {}))) check_types(lender);
    }
  }

 private:
  TypeSet open() const { return member_.usage.global_types.value_or(kAllTypes); }

  bool check_listed(const UsageRow& row) {
    if (plan_.all_operators) return true;
    const auto entry = plan_.operators.find({row.domain, row.op});
    if (entry == plan_.operators.end()) return report(row, "", concat(operator_of(row), " is not listed"));
    const Schema* schema = find_schema(row.domain, row.op, row.version);
    if (schema == nullptr) return true;  // The kernel of a custom operator has no range that we know of.
    const VersionRange range = runtime_.serving_range(row.domain, row.op, schema->since_version)
                                   .value_or(VersionRange{row.version, row.version});
    return std::ranges::any_of(entry->second.versions,
                               [range](int version) { return range.holds(version); }) ||
           report(row, "", concat(operator_of(row), " is not listed for version ", row.version));
  }

  void check_types(const UsageRow& row) {
    if (plan_.global_types) return check_global(row, *plan_.global_types);
    const auto entry = plan_.operators.find({row.domain, row.op});
    if (entry == plan_.operators.end() || entry->second.tracking == nullptr) return;
    const Tracking& tracking = *entry->second.tracking;
    const TypeLimit &limit = entry->second.limit, wanted = TypeLimit::of(row, tracking, open());
    if (tracking.by_triples()) {
      if (limit.lists_triples() &&
          !(wanted.lists_triples() && limit.triples.contains(*wanted.triples.begin()))) {
        report(row, joined(texts(row.inputs)), "OneHot is limited to other triples of types");
      }
      return;
    }
    for (size_t position = 0; position < tracking.arguments.size(); ++position) {
      const Argument argument = tracking.arguments[position];
      const TypeSet lacking = wanted.types[position] - limit.types[position] - kept_regardless(row, argument);
      if (!limit.lists(position) || lacking.empty()) continue;
      const std::string type = wanted.lists(position)
                                   ? type_names(lacking)
                                   : argument_type(row, argument.output, argument.index).text();
      report(row, type,
             concat(describe(argument), " of ", operator_of(row), " is limited to ",
                    joined(cpp_names(limit.types[position])), ", without ", type));
    }
  }

  void check_global(const UsageRow& row, TypeSet allowed) {
    if (lost_under(allowed, row)) {
      report(row, "", concat("globally allowed types drop the registration of ", operator_of(row)));
    } else if (const TypeSet lacking =
                   (needed_from_list(runtime_, row) | member_.usage.global_types.value_or(TypeSet())) -
                   allowed;
               !lacking.empty()) {
      report(row, type_names(lacking),
             concat("the globally allowed types are ", joined(cpp_names(allowed)), ", without ",
                    joined(cpp_names(lacking))));
    }
  }

  static std::string operator_of(const UsageRow& row) { return qualified_name(row.domain, row.op); }

  static std::string type_names(TypeSet types) {
    std::vector<std::string_view> names;
    for (const ElementType type : types) names.emplace_back(name_of(type));
    return joined(names);
  }

  // Returns false, for "not covered".
  bool report(const UsageRow& row, const std::string& type, const std::string& reason,
              bool is_final = false) {
    if (reported_.insert(concat(row.domain, ":", row.version, ":", type, ":", reason)).second) {
      gaps_.push_back({member_.name, row.node_names, row.domain, row.op, row.version, type,
                       concat(reason, cause_of(row.origin, where_)), is_final});
    }
    return false;
  }

  const Runtime& runtime_;
  const Architectures architectures_;
  const Plan& plan_;
  const MemberUsage& member_;
  std::vector<Gap>& gaps_;
  std::set<std::string> reported_;
  std::string where_;  // Such as " on aarch64", if only some architectures need the row in hand.
};

}  // namespace

std::vector<Gap> uncovered(std::string_view text, std::span<const MemberUsage> members,
                           const ExportOptions& options) {
  const Runtime& runtime = *options.runtime;
  const MemberUsage config[] = {{.usage = read_config(text)}};
  const Plan plan = make_plan(config, {.stock = true, .runtime = &runtime});
  std::vector<Gap> gaps;
  for (const MemberUsage& member : members) {
    if (member.usage.all_operators && !plan.all_operators) {
      gaps.push_back({.member = member.name, .reason = "it asks for all operators"});
    }
    Judge judge(options, plan, member, gaps);
    if (!judge.check_loading()) continue;
    for (const NeededRow& needed : needed_rows(runtime, options.architectures, member.usage)) {
      if (is_exported(needed.row.origin, {.optimization = options.optimization})) judge.check(needed);
    }
  }
  return gaps;
}

}  // namespace opkiln::ort
