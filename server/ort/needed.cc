#include <algorithm>

#include "server/base/error.h"
#include "server/ort/export.h"
#include "server/ort/hidden_needs.h"
#include "server/ort/plan.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

using Reason = Need::Reason;
using Types = std::vector<ElementType>;

// "int64_t_float_string" names three types. So does "int64, float, string".
Types parse_registration(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view item : pieces(text, ',')) {
    for (const std::string_view piece : pieces(item, '_')) {
      if (piece == "t" && !names.empty()) {
        names.back() += "_t";
      } else {
        names.emplace_back(piece);
      }
    }
  }
  if (names.empty()) throw Error(Error::Kind::kInvalid, "the type is missing");
  Types types;
  for (const std::string& name : names) types.push_back(parse_type(name));
  return types;
}

// A custom operator is known only through the members that use it.
OperatorId find_operator(const Plan& plan, std::string_view text) {
  const auto entry = std::ranges::find_if(plan.operators, [text](const auto& it) {
    return text == qualified_name(it.first.domain, it.first.op);
  });
  return entry != plan.operators.end() ? entry->first : parse_operator(text);
}

class Question {
 public:
  Question(const Runtime& runtime, OperatorId id, Types types)
      : id_(std::move(id)), types_(std::move(types)), tracking_(runtime.tracking_of(id_.domain, id_.op)) {
    if (tracking_ == nullptr || types_.size() == tracking_->naming.size()) return;
    std::vector<std::string> arguments;
    arguments.reserve(tracking_->naming.size());
    for (const size_t position : tracking_->naming)
      arguments.push_back(describe(tracking_->arguments[position]));
    throw Error(Error::Kind::kInvalid,
                concat("a registration of ", name(), " is named by ",
                       tracking_->by_triples()
                           ? "the types of indices, values and depth, such as int64_t_float_int32_t"
                       : arguments.size() > 1 ? "the types of " + join(arguments, " and ")
                                              : "one type"));
  }

  Need answer(const Plan& plan, std::span<const MemberUsage> members, const ExportOptions& options) const {
    const auto entry = plan.operators.find(id_);
    if (entry == plan.operators.end() && !plan.all_operators) {
      return {false, Reason::kOperatorUnused, concat("No member uses ", name(), ".")};
    }
    const std::vector<std::string> users = users_among(members, options);
    const bool is_kept =
        tracking_ != nullptr && types_.size() == 1 && tracking_->always_kept.contains(types_[0]);
    Need always{true, Reason::kAlwaysKept, concat("ONNX Runtime always keeps ", subject(), "."), users};
    if (plan.global_types) {
      const bool allowed = (tracking_ != nullptr || types_.size() == 1) &&
                           std::ranges::all_of(types_, [&plan](ElementType type) {
                             return plan.global_types->contains(type);
                           });
      if (is_kept && !allowed) return always;
      return {allowed, Reason::kGlobalList,
              concat("The globally allowed types ", allowed ? "keep " : "drop ", subject(), "."), users};
    }
    if (!users.empty())
      return {true, Reason::kUsed, concat(subject(), " is used by ", cited(users), "."), users};
    if (is_kept) return always;
    if (tracking_ == nullptr) {
      return {true, Reason::kUntracked,
              concat("ONNX Runtime does not track the types of ", name(), ", so it keeps them all.")};
    }
    if (plan.all_operators || entry->second.tracking == nullptr || !is_limited(entry->second.limit)) {
      return {true, Reason::kUntracked,
              concat("The types of ", name(), " are not limited, so all are kept.")};
    }
    // Each argument has its own list, so a registration that two of them name may stay without a user.
    if (!tracking_->by_triples() && is_listed(entry->second.limit))
      return {true, Reason::kUsed, concat("Members use each of the types of ", subject(), ".")};
    return {false, Reason::kTypeUnused, concat("No member uses ", subject(), ".")};
  }

 private:
  static std::string cited(const std::vector<std::string>& users) {
    if (users.size() <= 3) return joined(users);
    return concat(joined(std::span(users).first(3)), " and ", users.size() - 3, " more");
  }

  std::string name() const { return qualified_name(id_.domain, id_.op); }

  std::string subject() const {
    std::vector<std::string_view> names;
    names.reserve(types_.size());
    for (const ElementType type : types_) names.push_back(cpp_name(type));
    return concat(name(), " for ", join(names, "_"));
  }

  bool is_limited(const TypeLimit& limit) const {
    return tracking_->by_triples() ? limit.lists_triples() : limit.lists(tracking_->naming[0]);
  }

  bool asks(const UsageRow& row, TypeSet open) const {
    if (row.op != id_.op || row.domain != id_.domain) return false;
    if (tracking_ == nullptr) return types_.size() == 1 && types_of(row, {}) == types_[0];
    const TypeLimit limit = TypeLimit::of(row, *tracking_, open);
    if (tracking_->by_triples()) return limit.triples.contains({types_[0], types_[2], types_[1]});
    return is_listed(limit);
  }

  bool is_listed(const TypeLimit& limit) const {
    for (size_t i = 0; i < types_.size(); ++i) {
      const size_t position = tracking_->naming[i];
      if (!limit.lists(position) || !limit.types[position].contains(types_[i])) return false;
    }
    return true;
  }

  std::vector<std::string> users_among(std::span<const MemberUsage> members,
                                       const ExportOptions& options) const {
    std::set<std::string> names;
    for (const MemberUsage& member : members) {
      const TypeSet open = member.usage.global_types.value_or(kAllTypes);
      const auto lends = [&](const UsageRow& lender) {
        return asks(lender, open) && open.contains(types_[0]);
      };
      const auto needs_it = [&](const UsageRow& row) {
        if (!is_exported(row.origin, options) || runs_in_float(member, row, options)) return false;
        if (asks(row, open)) return true;
        if (options.stock) return false;
        const auto host = hosting_row(row);
        return (host && asks(*host, open)) || std::ranges::any_of(lending_rows(*options.runtime, row), lends);
      };
      if (std::ranges::any_of(member.usage.rows, needs_it)) names.insert(member.name);
    }
    return {names.begin(), names.end()};
  }

  OperatorId id_;
  Types types_;
  const Tracking* tracking_;
};

}  // namespace

Need needed(std::span<const MemberUsage> members, std::string_view op, std::string_view type,
            const ExportOptions& options) {
  const std::vector<MemberUsage> prepared = prepare(members, options);
  const Plan plan = make_plan(prepared, options);
  return Question(*options.runtime, find_operator(plan, op), parse_registration(type))
      .answer(plan, prepared, options);
}

}  // namespace opkiln::ort
