#include "server/fleet/product_state.h"

#include <algorithm>
#include <set>

#include "server/base/messages.h"
#include "server/base/refusal.h"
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
  std::vector<std::pair<int64_t, std::string>> parts{
      {int64_t{after.runtime_bytes()} - before.runtime_bytes(), "runtime"}};
  for (const auto& change : compare_kernels(before.kernels(), after.kernels())) {
    const v1::Kernel& kernel = change.after();
    const std::string name = qualified_name(kernel.domain(), kernel.op());
    parts.emplace_back(int64_t{kernel.bytes()} - change.before().bytes(),
                       kernel.types().empty() ? name : name + " (" + join(kernel.types(), "; ") + ")");
  }
  std::erase_if(parts, [](const auto& part) { return part.first <= 0; });
  std::sort(parts.rbegin(), parts.rend());
  parts.resize(std::min(parts.size(), kMaxLines));
  std::string lines;
  for (const auto& [bytes, name] : parts)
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
  Selection selection = select_within(usage, global_types, optimize);
  if (const auto lacking = describe_misses(selection, usage); !lacking.empty()) {
    refuse(Error::Kind::kPrecondition,
           "our library cannot serve {} (its config and header are unaffected):\n  {}", product.name,
           join(lacking, "\n  "));
  }
  return selection;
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

void ProductState::check_budget(const v1::Library& library) const {
  storage::TargetRecord state = target(library.target());
  if (state.budget == 0) state.budget = target(Variant::named(library.target()).target).budget;
  const Variant any_drop_in = {Variant::named(library.target()).target, Api::kOnnxRuntime};
  state.drop_in_budget = target(any_drop_in.name()).drop_in_budget;
  const bool is_drop_in_over = state.drop_in_budget != 0 && library.drop_in_bytes() > state.drop_in_budget;
  const int64_t bytes = is_drop_in_over ? library.drop_in_bytes() : library.bytes();
  const int64_t budget = is_drop_in_over ? state.drop_in_budget : state.budget;
  if (budget == 0 || bytes <= budget) return;
  const bool grew = state.delivered_bytes > 0 && library.bytes() > state.delivered_bytes;
  const std::string parts =
      grew ? fmt::format("Since the last one, of {} bytes:{}", with_commas(state.delivered_bytes),
                         describe_growth(from_json<v1::Library>(state.delivered), library))
           : "Its largest parts:" + describe_growth({}, library);
  refuse(Error::Kind::kPrecondition, "the {} of {} for {} takes {} bytes, {} over its budget of {}. {}",
         is_drop_in_over ? "drop-in" : "library", product.name, library.target(), with_commas(bytes),
         with_commas(bytes - budget), with_commas(budget), parts);
}

v1::Manifest ProductState::manifest() const {
  v1::Manifest manifest;
  manifest.set_product(product.name);
  for (const storage::MemberRecord& member : members) *manifest.add_members() = describe_member(member);
  manifest.set_verification("not asked for");
  return manifest;
}

Selection select_within(std::span<const MemberUsage> members, std::optional<TypeSet> global_types,
                        Optimize optimize) {
  // A list breaks a member by the same rule as for a config of its nodes as written.
  if (global_types) ort::export_config(members, {.stock = true, .global_types = global_types});
  return select(members, global_types, optimize);
}

std::vector<std::string> describe_misses(const Selection& library, std::span<const MemberUsage> members) {
  std::map<std::string, std::set<std::string>> members_by_reason;
  for (const Miss& miss : misses(library, members)) members_by_reason[miss.reason].insert(miss.member);
  std::vector<std::string> lines;
  lines.reserve(members_by_reason.size());
  for (const auto& [reason, names] : members_by_reason)
    lines.push_back(reason + ", for " + join(names, ", "));
  return lines;
}

void note_delivery(Database& db, const storage::ProductRecord& product, const v1::Library& library) {
  const auto current = find_product(db, product.name);
  if (!current || current->id != product.id) return;
  storage::TargetRecord state = find_target(db, product.id, library.target());
  state.delivered = to_json(library);
  state.delivered_bytes = library.bytes();
  put_target(db, product.id, state);
}

}  // namespace opkiln
