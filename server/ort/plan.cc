#include "server/ort/plan.h"

#include <algorithm>
#include <utility>

#include "base/function_ref.h"
#include "server/base/error.h"
#include "server/ort/derivation.h"
#include "server/ort/global_types.h"
#include "server/ort/hidden_needs.h"
#include "server/ort/loading.h"
#include "server/ort/runtime.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

constexpr TypeSet kFloat8Types = kFloat8E4M3FN | kFloat8E4M3FNUZ | kFloat8E5M2 | kFloat8E5M2FNUZ;

constexpr std::pair<Origin, std::string_view> kDerivedOrigins[] = {
    {Origin::kSavedOptimization,
     "the optimisations that are made as an .ort file is loaded can produce them"},
    {Origin::kExpansion, "ONNX Runtime runs them in place of nodes that it has no kernel for"},
    {Origin::kExtendedOptimizer, "the basic and extended optimisers can introduce them"},
    {Origin::kLayoutOptimizer, "the layout optimisers of level 'all' can introduce them"},
};

bool is_stock(Origin origin) {
  return origin == Origin::kNode || origin == Origin::kConfig || origin == Origin::kPin;
}

// A global list is kept only if it is all that limits any member. Otherwise it would either drop what
// another member needs or leave that one's bare operators short, so it becomes lists for single operators.
std::optional<TypeSet> shared_global_types(std::span<const MemberUsage> members, const Runtime& runtime) {
  std::optional<TypeSet> shared;
  for (const MemberUsage& member : members) {
    const Usage& usage = member.usage;
    if (usage.global_types) {
      shared = shared.value_or(TypeSet()) | *usage.global_types;
    } else if (usage.all_operators || !usage.rows.empty()) {
      return std::nullopt;
    }
  }
  return shared && runtime.global_types().contains(*shared) ? shared : std::nullopt;
}

class Planner {
 public:
  Planner(std::span<const MemberUsage> members, const ExportOptions& options)
      : members_(members), options_(options), runtime_(*options.runtime) {}

  Plan make() && {
    choose_mode();
    for_each_row([this](const MemberUsage& member, const UsageRow& row) {
      if (is_stock(row.origin)) add(member, row);
      warn_of(member, row);
    });
    if (!options_.stock) add_what_stock_loses();
    if (plan_.all_operators) plan_.operators.clear();
    finish_warnings();
    return std::move(plan_);
  }

 private:
  using Visit = FunctionRef<void(const MemberUsage&, const UsageRow&)>;

  void choose_mode() {
    if (options_.no_types && options_.global_types) {
      throw Error(Error::Kind::kInvalid, "globally allowed types and no types exclude each other");
    }
    if (options_.global_types) check_global_types(*options_.global_types, members_, options_, plan_.warnings);
    if (!options_.no_types)
      plan_.global_types =
          options_.global_types ? options_.global_types : shared_global_types(members_, runtime_);
    plan_.all_operators =
        std::ranges::any_of(members_, [](const MemberUsage& it) { return it.usage.all_operators; });
    limits_operators_ = !options_.no_types && !plan_.global_types && !plan_.all_operators;
    for (const MemberUsage& member : members_) {
      if (member.usage.global_types && !plan_.global_types && !options_.no_types)
        warn(member, fate_of_global_list(member));
    }
  }

  std::string fate_of_global_list(const MemberUsage& member) const {
    const bool is_accepted = runtime_.global_types().contains(*member.usage.global_types);
    return concat("its list of globally allowed types is dropped, as ",
                  is_accepted ? "it does not hold for the other members"
                              : "ONNX Runtime does not accept all its types there",
                  limits_operators_ && !member.usage.rows.empty()
                      ? "; its own operators get those types where ONNX Runtime tracks them"
                      : "");
  }

  void for_each_row(Visit visit) const {
    for (const MemberUsage& member : members_) {
      for (const UsageRow& row : member.usage.rows) {
        if (is_exported(row.origin, options_)) visit(member, row);
      }
    }
  }

  // Whether that widened the plan.
  bool add(const MemberUsage& member, const UsageRow& row) {
    OperatorId id{row.domain, row.op};
    auto entry = plan_.operators.find(id);
    if (entry == plan_.operators.end()) {
      if (!is_plain_name(row.domain) || !is_plain_name(row.op)) {
        warn(member,
             concat("a config cannot name the operator '", row.domain, ":", row.op, "', so it is left out"));
        return false;
      }
      entry = plan_.operators.emplace(std::move(id), Plan::Operator{}).first;
      if (limits_operators_) entry->second.tracking = runtime_.tracking_of(row.domain, row.op);
    }
    const bool new_version = entry->second.versions.insert(row.version).second;
    return add_types(entry->second, member, row) || new_version;
  }

  bool add_types(Plan::Operator& op, const MemberUsage& member, const UsageRow& row) const {
    return op.tracking != nullptr && !runs_in_float(member, row, options_) &&
           op.limit.merge(TypeLimit::of(row, *op.tracking, member.usage.global_types.value_or(kAllTypes)));
  }

  void add_what_stock_loses() {
    for (const auto& [origin, reason] : kDerivedOrigins) {
      explain(reason, [this, wanted = origin](const MemberUsage& member, const UsageRow& row) {
        if (row.origin == wanted && add(member, row)) note(row);
      });
    }
    explain("a kernel in use is registered under that operator or type",
            [this](const MemberUsage& member, const UsageRow& row) {
              if (const auto host = hosting_row(row); host && add(member, *host)) note(*host);
            });
    explain("their lists of types also limit other operators in use", [this](const MemberUsage& member,
                                                                             const UsageRow& row) {
      if (runs_in_float(member, row, options_)) return;
      for (const UsageRow& lender : lending_rows(runtime_, row)) {
        const auto entry = plan_.operators.find({lender.domain, lender.op});
        const bool is_needed = member.usage.global_types.value_or(kAllTypes).contains(types_of(lender, {}));
        if (is_needed && entry != plan_.operators.end() && add_types(entry->second, member, lender))
          note(lender);
      }
    });
  }

  void explain(std::string_view reason, Visit stage) {
    plan_.additions.push_back({reason});
    for_each_row(stage);
    if (plan_.additions.back().operators.empty() || plan_.all_operators) plan_.additions.pop_back();
  }

  void note(const UsageRow& row) {
    plan_.additions.back().operators.insert(qualified_name(row.domain, row.op));
  }

  void warn(const MemberUsage& member, const std::string& text) {
    plan_.warnings.push_back(member.name.empty() ? text : concat(member.name, ": ", text));
  }

  void warn_of(const MemberUsage& member, const UsageRow& row) {
    if (plan_.global_types && lost_under(*plan_.global_types, row)) {
      warn(member, concat("globally allowed types drop the registration of ", describe_node(row),
                          "; use types for single operators"));
    }
    const Tracking* tracking = limits_operators_ ? runtime_.tracking_of(row.domain, row.op) : nullptr;
    if (tracking == nullptr) return;
    for (const Argument argument : tracking->arguments) {
      const TypeSet types = types_of(row, argument);
      if (types == kAllTypes) continue;
      if (!tracking->named.contains(types)) {
        warn(member, concat("ONNX Runtime has no name for ", name_of(*types.begin()), ", so ", row.op,
                            " keeps all its types"));
      } else if (!(types & kFloat8Types).empty()) {
        warn(member, "its float8 types need a build of ONNX Runtime that has them enabled");
      }
    }
  }

  void finish_warnings() {
    for (const MemberUsage& member : members_) {
      for (const std::string& warning : member.usage.warnings) warn(member, warning);
    }
    std::ranges::sort(plan_.warnings);
    plan_.warnings.erase(std::unique(plan_.warnings.begin(), plan_.warnings.end()), plan_.warnings.end());
  }

  std::span<const MemberUsage> members_;
  const ExportOptions& options_;
  const Runtime& runtime_;
  Plan plan_;
  bool limits_operators_ = false;
};

}  // namespace

bool is_exported(Origin origin, const ExportOptions& options) {
  if (options.stock || origin == Origin::kPattern) return is_stock(origin);
  if (origin == Origin::kLayoutOptimizer) return options.optimization == Optimization::kAll;
  return origin != Origin::kExtendedOptimizer || options.optimization != Optimization::kNone;
}

bool runs_in_float(const MemberUsage& member, const UsageRow& row, const ExportOptions& options) {
  if (options.stock || member.usage.format != MemberFormat::kOnnx || types_of(row, {}) != kFloat16)
    return false;
  const Cpus cpus = cpus_of(options.architectures);
  return !options.runtime->has_kernel(row, cpus) && options.runtime->has_kernel(in_float(row), cpus);
}

std::vector<MemberUsage> prepare(std::span<const MemberUsage> members, const ExportOptions& options) {
  const Runtime& runtime = *options.runtime;
  std::vector<MemberUsage> prepared;
  bool has_obstacles = false;
  for (const MemberUsage& member : members) {
    const Usage& usage = member.usage;
    const std::vector<std::string> warnings = loading_warnings(runtime, options.architectures, usage);
    if (options.is_pinned && !warnings.empty() && !std::exchange(has_obstacles, true))
      refuse_unloadable(runtime, options.architectures, members);
    // Where each distinct row is given once, most members have nothing left to say.
    if (usage.rows.empty() && usage.warnings.empty() && warnings.empty() && !usage.global_types &&
        !usage.all_operators) {
      continue;
    }
    Usage& as_run = prepared.emplace_back(member).usage;
    as_run.warnings.insert(as_run.warnings.end(), warnings.begin(), warnings.end());
    if (!options.stock) as_run = as_run_by(runtime, options.architectures, std::move(as_run));
  }
  return prepared;
}

Plan make_plan(std::span<const MemberUsage> members, const ExportOptions& options) {
  return Planner(members, options).make();
}

}  // namespace opkiln::ort
