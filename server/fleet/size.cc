// Where a library's bytes go, and what each member costs.
#include <algorithm>

#include "server/base/messages.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/queue.h"

namespace opkiln {
namespace {

TypeSet types_stated_by(const MemberUsage& member) {
  TypeSet types;
  for (const UsageRow& row : member.usage.rows) {
    if (!is_stated(row.origin)) continue;
    for (const std::string& name : types_in(row)) types |= element_type_named(name);
  }
  return types - kUndefined;
}

// For each member, the types that no other uses.
std::vector<TypeSet> types_used_alone(const std::vector<MemberUsage>& members) {
  std::vector<TypeSet> types;
  TypeSet seen, shared;
  for (const MemberUsage& member : members) {
    types.push_back(types_stated_by(member));
    shared |= seen & types.back();
    seen |= types.back();
  }
  for (TypeSet& own : types) own = own - shared;
  return types;
}

// For each member, the selection of the others.
std::vector<Selection> selections_without_each(std::vector<MemberUsage> members) {
  std::vector<Selection> selections;
  for (MemberUsage& member : members) {
    std::swap(member, members.back());
    selections.push_back(select(std::span(members).first(members.size() - 1)));
    std::swap(member, members.back());
  }
  return selections;
}

}  // namespace

v1::SizeResponse Fleet::size(const Caller& caller, const v1::SizeRequest& request) {
  v1::SizeResponse response;
  if (request.has_release()) {
    const storage::BundleRecord bundle = store_.catalog().read(caller.gone(), [&](Database& db) {
      return bundle_of(db, release_named(db, caller, request.release()), request.target());
    });
    *response.mutable_library() = from_json<v1::Manifest>(bundle.manifest).library();
    return response;
  }

  const Target& target = planner_.target(request.target());
  const auto state = store_.catalog().read(
      caller.gone(), [&](Database& db) { return ProductState(db, caller, request.product()); });
  const Selection whole = state.complete_selection();
  *response.mutable_library() = builds_.obtain(caller, request.product(), whole, target).library;
  response.set_budget(state.target(target.name).budget);
  if (request.skip_savings() || state.members.size() < 2) return response;

  const std::vector<Selection> smaller = selections_without_each(state.usage);
  const std::vector<TypeSet> own_types = types_used_alone(state.usage);
  std::vector<v1::SizeResponse::Saving> savings(smaller.size());
  for (size_t i = 0; i < savings.size(); ++i) {
    savings[i].set_member(state.members[i].name);
    for (const ElementType type : own_types[i]) savings[i].add_only_user_of(name_of(type));
    if (smaller[i] == whole) continue;
    const v1::Library& with = response.library();
    const v1::Library without = builds_.obtain(caller, request.product(), smaller[i], target).library;
    savings[i].set_file_bytes(with.bytes() - without.bytes());
    savings[i].set_bytes(savings[i].file_bytes() - (with.padding_bytes() - without.padding_bytes()));
    for (const auto& [id, choice] : whole.kernels) {
      const auto rest = smaller[i].kernels.find(id);
      if (rest == smaller[i].kernels.end() || rest->second != choice) savings[i].add_kernels(id);
    }
  }
  std::stable_sort(savings.begin(), savings.end(),
                   [](const auto& a, const auto& b) { return a.bytes() > b.bytes(); });
  append(response.mutable_savings(), savings);
  return response;
}

}  // namespace opkiln
