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

std::string_view cause_of(Origin origin) {
  switch (origin) {
    case Origin::kExpansion: return ", and ONNX Runtime runs it in the node's place";
    case Origin::kSavedOptimization: return ", and loading the file can produce it";
    case Origin::kExtendedOptimizer:
    case Origin::kLayoutOptimizer: return ", and ONNX Runtime's optimisers can introduce it";
    default: return "";
  }
}

class Judge {
 public:
  Judge(const Runtime& runtime, const Plan& plan, const MemberUsage& member, std::vector<Gap>& gaps)
      : runtime_(runtime), plan_(plan), member_(member), gaps_(gaps) {}

  // Returns false if no node's turn would even come.
  bool check_loading() {
    const std::vector<Unloadable> verdict = unloadable(runtime_, {&member_, 1});
    const std::string remedy =
        !verdict.empty() && verdict[0].oldest != nullptr
            ? concat("; the oldest version that can load it is ", verdict[0].oldest->version())
            : "";
    bool is_read = true;
    for (const Obstacle& obstacle : obstacles(runtime_, member_.usage)) {
      if (obstacle.nodes == nullptr) {
        gaps_.push_back({.member = member_.name, .reason = obstacle.reason + remedy, .is_final = true});
        is_read = false;
      } else {
        report(*obstacle.nodes, argument_type(*obstacle.nodes, false, 0).text(),
               concat("ONNX Runtime ", runtime_.version(), " has no CPU kernel for it", remedy), true);
      }
    }
    return is_read;
  }

  // Of a node in an .onnx file that ONNX Runtime replaces, only the replacement is needed.
  void check(const UsageRow& row) {
    const bool lacks_kernel = member_.usage.format == MemberFormat::kOnnx && !runtime_.has_kernel(row) &&
                              !schemas_of(row.domain, row.op).empty();
    if (lacks_kernel &&
        (!runtime_.serving_range(row.domain, row.op, row.version) || !runtime_.has_kernel(in_float(row))))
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
    if (entry == plan_.operators.end()) return report(row, "", concat(row.op, " is not listed"));
    const Schema* schema = find_schema(row.domain, row.op, row.version);
    if (schema == nullptr) return true;  // The kernel of a custom operator has no range that we know of.
    const VersionRange range = runtime_.serving_range(row.domain, row.op, schema->since_version)
                                   .value_or(VersionRange{row.version, row.version});
    return std::ranges::any_of(entry->second.versions,
                               [range](int version) { return range.holds(version); }) ||
           report(row, "", concat(row.op, " is not listed for version ", row.version));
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
                                   ? names_of(lacking)
                                   : argument_type(row, argument.output, argument.index).text();
      report(row, type,
             concat(describe(argument), " of ", row.op, " is limited to ",
                    joined(cpp_names(limit.types[position])), ", without ", type));
    }
  }

  void check_global(const UsageRow& row, TypeSet allowed) {
    if (lost_under(allowed, row)) {
      report(row, "", concat("globally allowed types drop the registration of ", row.op));
    } else if (const TypeSet lacking =
                   (needed_from_list(runtime_, row) | member_.usage.global_types.value_or(TypeSet())) -
                   allowed;
               !lacking.empty()) {
      report(row, names_of(lacking), "the globally allowed types are " + joined(cpp_names(allowed)));
    }
  }

  static std::string names_of(TypeSet types) {
    std::vector<std::string_view> names;
    for (const ElementType type : types) names.emplace_back(name_of(type));
    return joined(names);
  }

  // Returns false, for "not covered".
  bool report(const UsageRow& row, const std::string& type, const std::string& reason,
              bool is_final = false) {
    if (reported_.insert(concat(row.domain, ":", row.version, ":", type, ":", reason)).second) {
      gaps_.push_back({member_.name, row.node_names, row.domain, row.op, row.version, type,
                       concat(reason, cause_of(row.origin)), is_final});
    }
    return false;
  }

  const Runtime& runtime_;
  const Plan& plan_;
  const MemberUsage& member_;
  std::vector<Gap>& gaps_;
  std::set<std::string> reported_;
};

}  // namespace

std::vector<Gap> uncovered(std::string_view text, std::span<const MemberUsage> members,
                           Optimization optimization, const Runtime& runtime) {
  const MemberUsage config[] = {{.usage = read_config(text)}};
  const Plan plan = make_plan(config, {.stock = true, .runtime = &runtime});
  std::vector<Gap> gaps;
  for (const MemberUsage& member : members) {
    if (member.usage.all_operators && !plan.all_operators) {
      gaps.push_back({.member = member.name, .reason = "it asks for all operators"});
    }
    Judge judge(runtime, plan, member, gaps);
    if (!judge.check_loading()) continue;
    for (const UsageRow& row : as_run_by(runtime, member.usage).rows) {
      if (is_exported(row.origin, {.optimization = optimization})) judge.check(row);
    }
  }
  return gaps;
}

}  // namespace opkiln::ort
