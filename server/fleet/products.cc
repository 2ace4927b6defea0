// Listing products, and their settings.
#include <algorithm>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/ort_version.h"
#include "server/fleet/product_edit.h"
#include "server/fleet/product_state.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/plan.h"
#include "storage/store.h"

namespace opkiln {

v1::ListProductsResponse Fleet::list_products(const Caller& caller, const v1::ListProductsRequest&) {
  v1::ListProductsResponse response;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    for (const storage::ProductRecord& record : products_named(db, caller, {})) {
      v1::Product& product = *response.add_products();
      product.set_name(record.name);
      product.set_revision(record.revision);
      product.set_ort_version(record.ort_version);
      product.set_members(count_members(db, record.id));
      const auto releases = storage::list_releases(db, record.id);
      product.set_live_releases(std::count_if(releases.begin(), releases.end(),
                                              [](const auto& release) { return !release.retired; }));
      for (const storage::TargetRecord& target : list_targets(db, record.id)) {
        v1::Product::TargetState& state = *product.add_targets();
        state.set_target(target.target);
        state.set_bytes(target.delivered_bytes);
        state.set_budget(target.budget);
        state.set_drop_in_budget(target.drop_in_budget);
      }
    }
  });
  return response;
}

v1::ListMembersResponse Fleet::list_members(const Caller& caller, const v1::ListMembersRequest& request) {
  v1::ListMembersResponse response;
  const auto members = store_.catalog().read(caller.gone(), [&](Database& db) {
    if (request.has_release())
      return release_members(db, release_named(db, caller, request.release()).release.id);
    const storage::ProductRecord product = product_named(db, caller, request.product());
    const std::vector<MemberUsage> usage = load_condensed(db, {product});
    append(response.mutable_obstacles(), describe_misses(select(usage), usage));
    return storage::list_members(db, product.id);
  });
  for (const storage::MemberRecord& member : members) *response.add_members() = describe_member(member);
  return response;
}

v1::HistoryResponse Fleet::history(const Caller& caller, const v1::HistoryRequest& request) {
  const auto changes = store_.catalog().read(caller.gone(), [&](Database& db) {
    return list_history(db, product_named(db, caller, request.product()).id, request.limit());
  });
  v1::HistoryResponse response;
  for (const std::string& change : changes) parse_json(change, *response.add_changes());
  return response;
}

v1::ChangeResponse Fleet::set_budget(const Caller& caller, const v1::SetBudgetRequest& request) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "setting a budget");
  return store_.catalog().write([&](Database& db) {
    const storage::ProductRecord product = product_named(db, caller, request.product());
    ProductEdit edit(db, permit, request.attribution());
    const Variant variant =
        planner_.variant(request.target(), request.of_drop_in() ? Api::kOnnxRuntime : Api::kOwn);
    storage::TargetRecord target = find_target(db, product.id, variant.name());
    int64_t& budget = request.of_drop_in() ? target.drop_in_budget : target.budget;
    if (std::exchange(budget, request.bytes()) != request.bytes()) {
      put_target(db, product.id, target);
      edit.note("budget", request.of_drop_in() ? "the drop-in on " + variant.target : target.target,
                std::to_string(budget));
    }
    return edit.finish();
  });
}

v1::ChangeResponse Fleet::set_product(const Caller& caller, const v1::SetProductRequest& request) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "changing a setting");
  check_identifier("product", request.product());
  if (!request.has_ort_version()) refuse(Error::Kind::kInvalid, "no setting was given");
  const OrtVersion chosen(request.ort_version());
  // A version that is newer than all known is kept as it is, for a later server to know.
  const std::string version = chosen.is_pinned ? ort::Runtime::minor_version(request.ort_version()) : "";

  v1::ChangeResponse response = store_.catalog().write([&](Database& db) {
    const storage::ProductRecord product = find_or_add_product(db, request.product());
    ProductEdit edit(db, permit, request.attribution());
    if (product.ort_version != version) {
      set_ort_version(db, product.id, version);
      edit.note("set", "ort-version", version);
    }
    return edit.finish();
  });
  append(response.mutable_warnings(), chosen.warnings);
  store_.catalog().read(caller.gone(), [&](Database& db) {
    const storage::ProductRecord product = product_named(db, caller, request.product());
    for (const MemberUsage& member : load_members(db, {product}))
      append(response.mutable_warnings(), loading_warnings(product, member));
  });
  return response;
}

v1::RemoveProductResponse Fleet::remove_product(const Caller& caller, const v1::ProductRequest& request) {
  const auto permit = caller.may<Rights::kAdmin>(request.product(), "removing a product");
  store_.catalog().write([&](Database& db) {
    const storage::ProductRecord product = product_named(db, caller, permit.product());
    if (!storage::list_releases(db, product.id).empty()) {
      refuse(Error::Kind::kPrecondition, "{} has releases, which are kept for good", product.name);
    }
    storage::remove_product(db, product.id);
  });
  purge_removed_products(store_.catalog(), caller.gone());  // Or else the next collection does.
  return {};
}

}  // namespace opkiln
