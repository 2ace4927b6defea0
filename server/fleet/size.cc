// Where a library's bytes go, and what each member costs.
#include <algorithm>

#include "server/base/messages.h"
#include "server/fleet/fleet.h"
#include "server/fleet/member_files.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/kernel_list.h"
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

// The members that are the first or the second to need something: a file format, or exactly that of a kernel.
// Without any one member, the rest of these select what all the others do. Their number does not grow with
// the product, as its members need the same things over and over.
std::vector<size_t> first_two_users(std::span<const MemberUsage> members) {
  std::map<std::pair<MemberFormat, uint32_t>, int> users_of_format;                  // With its extras.
  std::map<std::string, std::vector<std::pair<KernelChoice, int>>> users_of_choice;  // By kernel.
  std::vector<size_t> found;
  for (size_t i = 0; i < members.size(); ++i) {
    int rank = ++users_of_format[{members[i].usage.format, members[i].usage.extras.bits}];
    for (const auto& [id, choice] : select(members.subspan(i, 1)).kernels) {
      auto& users = users_of_choice[id];
      const auto same = std::ranges::find(users, choice, &std::pair<KernelChoice, int>::first);
      rank = std::min(rank, same == users.end() ? users.emplace_back(choice, 1).second : ++same->second);
    }
    if (rank <= 2) found.push_back(i);
  }
  return found;
}

// By member, the selection of the others, where that is less than the whole.
std::map<size_t, Selection> selections_without_each(const std::vector<MemberUsage>& all,
                                                    const Selection& whole, const CustomOps& custom,
                                                    const Caller& caller) {
  const std::vector<size_t> indexes = first_two_users(all);
  std::vector<MemberUsage> members;
  members.reserve(indexes.size());
  for (const size_t index : indexes) members.push_back(all[index]);
  std::map<size_t, Selection> smaller;
  for (size_t i = 0; i < members.size(); ++i) {
    caller.check_present();
    std::swap(members[i], members.back());
    if (Selection rest = select(std::span(members).first(members.size() - 1), {}, whole.optimize(), custom);
        rest != whole)
      smaller[indexes[i]] = std::move(rest);
    std::swap(members[i], members.back());
  }
  return smaller;
}

}  // namespace

v1::SizeResponse Fleet::size(const Caller& caller, const v1::SizeRequest& request) {
  v1::SizeResponse response;
  if (request.has_release()) {
    const storage::BundleRecord bundle = store_.catalog().read(caller.gone(), [&](Database& db) {
      const FoundRelease found = release_named(db, caller, request.release());
      response.set_models_bytes(models_bytes(release_members(db, found.release.id)));
      return bundle_of(db, found, request.target());
    });
    *response.mutable_library() = from_json<v1::Manifest>(bundle.manifest).library();
    return response;
  }

  const Variant target = planner_.variant(request.target());
  catch_up(caller, {request.product()});
  const auto state = store_.catalog().read(
      caller.gone(), [&](Database& db) { return ProductState(db, caller, request.product()); });
  const Selection whole =
      state.complete_selection({}, state.delivered_for(target.name(), request.optimize()));
  *response.mutable_library() = builds_.obtain(caller, request.product(), whole, target).library;
  response.set_budget(state.budgets(target.name()).library);
  response.set_drop_in_budget(state.budgets(target.name()).drop_in);
  response.set_models_bytes(models_bytes(state.members));
  response.set_models_budget(state.product.models_budget);
  if (request.skip_savings() || state.members.size() < 2) return response;

  const auto smaller = selections_without_each(state.usage, whole, state.custom_ops(), caller);
  const std::vector<TypeSet> own_types = types_used_alone(state.usage);
  std::vector<v1::SizeResponse::Saving> savings(state.members.size());
  for (size_t i = 0; i < savings.size(); ++i) {
    savings[i].set_member(state.members[i].name);
    for (const ElementType type : own_types[i]) savings[i].add_only_user_of(name_of(type));
    if (!smaller.contains(i)) continue;
    const v1::Library& with = response.library();
    const v1::Library without = builds_.obtain(caller, request.product(), smaller.at(i), target).library;
    savings[i].set_file_bytes(shipped_bytes(with) - shipped_bytes(without));
    savings[i].set_bytes((with.bytes() - with.padding_bytes()) - (without.bytes() - without.padding_bytes()));
    for (const auto& [id, choice] : whole.kernels) {
      const auto rest = smaller.at(i).kernels.find(id);
      if (rest == smaller.at(i).kernels.end() || rest->second != choice) savings[i].add_kernels(id);
    }
  }
  std::stable_sort(savings.begin(), savings.end(),
                   [](const auto& a, const auto& b) { return a.bytes() > b.bytes(); });
  append(response.mutable_savings(), savings);
  return response;
}

}  // namespace opkiln
