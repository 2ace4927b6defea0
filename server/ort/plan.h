#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/ort/export.h"
#include "server/ort/names.h"
#include "server/ort/type_limit.h"

namespace opkiln::ort {

// All that a config says, merged from members. It does not depend on their order.
struct Plan {
  struct Operator {
    std::set<int> versions;
    const Tracking* tracking = nullptr;  // Null if its types are not tracked, or the plan limits none.
    TypeLimit limit;
  };

  // Operators that are listed, or have more types, for a reason that the stock writer does not know.
  struct Addition {
    std::string_view reason;
    std::set<std::string> operators;
  };

  std::map<OperatorId, Operator> operators;  // Empty with `all_operators`.
  bool all_operators = false;
  std::optional<TypeSet> global_types;
  std::vector<Addition> additions;
  std::vector<std::string> warnings;
};

// The members as the export's version runs them, with a warning for each thing that it cannot load. Throws
// Error (kPrecondition) instead if the version is pinned, and another would do better.
std::vector<MemberUsage> prepare(std::span<const MemberUsage> members, const ExportOptions& options);

// From prepared members. Throws Error for options that export_config refuses.
Plan make_plan(std::span<const MemberUsage> members, const ExportOptions& options);

// Whether an export with these options takes in rows of that origin.
bool is_exported(Origin origin, const ExportOptions& options);

// Whether only the float form of a float16 row ever runs, so that the row's own types need not be listed.
bool runs_in_float(const MemberUsage& member, const UsageRow& row, const ExportOptions& options);

}  // namespace opkiln::ort
