#include "server/fleet/product_state.h"

#include <algorithm>
#include <climits>
#include <set>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/member_files.h"
#include "server/fleet/names.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/kernel_list.h"
#include "server/libraries/variant.h"
#include "server/ort/export.h"
#include "support/text.h"

namespace opkiln {
namespace {

// The parts of `after` that are larger than in `before`, the most grown first.
std::string describe_growth(const v1::Library& before, const v1::Library& after) {
  constexpr size_t kMaxLines = 12;
  std::vector<Growth> parts = growth(before, after);
  std::erase_if(parts, [](const Growth& part) { return part.bytes < 0; });
  parts.resize(std::min(parts.size(), kMaxLines));
  std::string lines;
  for (const auto& [name, bytes] : parts)
    lines += fmt::format("\n{:>10}  {}", '+' + with_commas(bytes), name);
  return lines;
}

}  // namespace

ProductState::ProductState(Database& db, const Caller& caller, const std::string& name)
    : ProductState(db, product_named(db, caller, name),
                   list_members(db, product_named(db, caller, name).id)) {}

ProductState::ProductState(Database& db, storage::ProductRecord record,
                           std::vector<storage::MemberRecord> chosen)
    : product(std::move(record)),
      members(std::move(chosen)),
      usage(load_members(db, product.name, members)),
      targets(list_targets(db, product.id)) {
  for (const std::string& last : list_history(db, product.id, 1))
    changed = from_json<v1::Change>(last).time().seconds();
}

Selection ProductState::complete_selection(std::optional<TypeSet> global_types, Optimize optimize) const {
  if (members.empty()) refuse(Error::Kind::kPrecondition, "{} has no members", product.name);
  Selection selection = select_within(usage, global_types, optimize, custom_ops());
  if (const std::vector<Miss> lacking = misses(selection, usage, custom_ops()); !lacking.empty()) {
    const std::string advice = custom_ops().advice(product.name, unknown_operators(lacking));
    refuse(Error::Kind::kPrecondition,
           "our library cannot serve {} (its config and header are unaffected):\n  {}{}{}", product.name,
           join(describe_misses(lacking), "\n  "), advice.empty() ? "" : "\n", advice);
  }
  return selection;
}

const storage::MemberRecord* ProductState::obstacle() const {
  const CustomOps custom = custom_ops();
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i].model.is_obstacle && (custom.empty() || is_obstacle(usage.at(i).usage, custom)))
      return &members[i];
  }
  return nullptr;
}

Optimize ProductState::delivered_for(const std::string& name, v1::Optimize asked) const {
  const std::string delivered = target(name).delivered;
  const bool is_open = asked == v1::OPTIMIZE_UNSPECIFIED && !delivered.empty();
  return parse_optimize(is_open ? from_json<v1::Library>(delivered).optimize() : asked);
}

Optimize ProductState::judged_for(v1::Optimize asked) const {
  Optimize smallest = parse_optimize(asked);
  for (const storage::TargetRecord& record : targets)
    smallest = std::max(smallest, delivered_for(record.target, asked));
  return smallest;
}

storage::TargetRecord ProductState::target(const std::string& name) const {
  const auto found =
      std::find_if(targets.begin(), targets.end(), [&](const auto& t) { return t.target == name; });
  return found == targets.end() ? storage::TargetRecord{.target = name} : *found;
}

Budgets ProductState::budgets(const std::string& name) const {
  const Variant variant = Variant::named(name);
  const int64_t own = target(name).budget;
  return {own != 0 ? own : target(variant.target).budget,
          variant.api == Api::kOwn ? 0 : target(Variant{variant.target, variant.api}.name()).drop_in_budget};
}

void ProductState::check_budget(const v1::Library& library) const {
  const Budgets limits = budgets(library.target());
  const bool is_drop_in_over = limits.drop_in != 0 && library.drop_in_bytes() > limits.drop_in;
  const int64_t bytes = is_drop_in_over ? library.drop_in_bytes() : library.bytes();
  const int64_t budget = is_drop_in_over ? limits.drop_in : limits.library;
  if (budget == 0 || bytes <= budget) return;
  const storage::TargetRecord last = target(library.target());
  const int64_t last_bytes = is_drop_in_over ? last.delivered_drop_in_bytes : last.delivered_bytes;
  const std::string parts =
      last_bytes > 0 && bytes > last_bytes
          ? fmt::format("Since the last one, of {} bytes:{}", with_commas(last_bytes),
                        describe_growth(from_json<v1::Library>(last.delivered), library))
          : "Its largest parts:" + describe_growth({}, library);
  refuse(Error::Kind::kPrecondition, "the {} of {} for {} takes {} bytes, {} over its budget of {}. {}",
         is_drop_in_over ? "drop-in" : "library", product.name, library.target(), with_commas(bytes),
         with_commas(bytes - budget), with_commas(budget), parts);
}

v1::Manifest ProductState::manifest() const {
  v1::Manifest manifest;
  manifest.set_product(product.name);
  for (size_t i = 0; i < members.size(); ++i)
    *manifest.add_members() = describe_member(members[i], usage[i].usage.external_files);
  manifest.set_verification("not asked for");
  return manifest;
}

Selection select_within(std::span<const MemberUsage> members, std::optional<TypeSet> global_types,
                        Optimize optimize, const CustomOps& custom) {
  // A list breaks a member by the same rule as for a config of its nodes as written.
  if (global_types) ort::export_config(members, {.stock = true, .global_types = global_types});
  return select(members, global_types, optimize, custom);
}

std::vector<std::string> describe_misses(std::span<const Miss> misses) {
  std::map<std::string, std::set<std::string>> members_by_reason;
  for (const Miss& miss : misses) members_by_reason[miss.reason].insert(miss.member);
  std::vector<std::string> lines;
  lines.reserve(members_by_reason.size());
  for (const auto& [reason, names] : members_by_reason)
    lines.push_back(reason + ", for " + join(names, ", "));
  return lines;
}

std::vector<std::string> describe_obstacles(Database& db, const storage::ProductRecord& product) {
  constexpr int kMostMembers = 200;
  // The catalog marks a model whatever its products' settings, so with custom operators any may be none.
  const CustomOps custom(product.custom_ops);
  std::vector<MemberUsage> found;
  for (const storage::MemberRecord& member :
       list_obstacles(db, product.id, custom.empty() ? kMostMembers : INT_MAX)) {
    MemberUsage loaded = std::move(load_members(db, product.name, {member}).front());
    if (is_obstacle(loaded.usage, custom)) found.push_back(std::move(loaded));
    if (found.size() == kMostMembers) break;
  }
  return describe_misses(misses(select(found), found, custom));
}

void note_delivery(Database& db, const storage::ProductRecord& product, const v1::Library& library) {
  const auto current = find_product(db, product.name);
  if (!current || current->id != product.id) return;
  storage::TargetRecord state = find_target(db, product.id, library.target());
  state.delivered = to_json(library);
  state.delivered_bytes = library.bytes();
  state.delivered_drop_in_bytes = library.drop_in_bytes();
  put_target(db, product.id, state);
}

}  // namespace opkiln
