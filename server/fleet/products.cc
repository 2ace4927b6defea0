// Listing products, and their settings.
#include <algorithm>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/member_files.h"
#include "server/fleet/names.h"
#include "server/fleet/ort_version.h"
#include "server/fleet/product_edit.h"
#include "server/fleet/product_state.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/plan.h"
#include "server/ort/architecture.h"
#include "storage/store.h"
#include "support/text.h"

namespace opkiln {
namespace {

// Each is read whole.

std::string architectures_named(const std::string& text) {
  const ort::Architectures chosen = ort::parse_architectures(split(text, ','));
  return chosen == ort::kAllArchitectures ? "" : join(ort::names_of(chosen), ",");
}

void set_library_budget(Database& db, const storage::ProductRecord& product, const Variant& variant,
                        const v1::SetBudgetRequest& request, ProductEdit& edit) {
  storage::TargetRecord target = find_target(db, product.id, variant.name());
  int64_t& budget = request.of_drop_in() ? target.drop_in_budget : target.budget;
  if (std::exchange(budget, request.bytes()) == request.bytes()) return;
  put_target(db, product.id, target);
  edit.note("budget", request.of_drop_in() ? "the drop-in on " + variant.target : target.target,
            std::to_string(budget));
}

void set_models_budget(Database& db, storage::ProductRecord product, const v1::SetBudgetRequest& request,
                       ProductEdit& edit) {
  if (!request.target().empty() || request.bytes() != 0 || request.of_drop_in())
    refuse(Error::Kind::kInvalid, "a budget for the models is for no target and no library");
  const auto bytes = static_cast<int64_t>(std::min<uint64_t>(request.models_bytes(), INT64_MAX));
  if (std::exchange(product.models_budget, bytes) == bytes) return;
  put_settings(db, product);
  edit.note("budget", "the models", std::to_string(bytes));
}

}  // namespace

v1::ListProductsResponse Fleet::list_products(const Caller& caller, const v1::ListProductsRequest&) {
  v1::ListProductsResponse response;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    const std::set<storage::Id> obstructed = products_with_obstacles(db);
    for (const storage::ProductRecord& record : products_named(db, caller, {})) {
      v1::Product& product = *response.add_products();
      product.set_name(record.name);
      product.set_revision(record.revision);
      product.set_ort_version(record.ort_version);
      append(product.mutable_architectures(), split(record.architectures, ','));
      product.set_models_bytes(storage::Footprint(db, record.id, storage::Measure::kShipped).bytes());
      product.set_models_budget(record.models_budget);
      product.set_has_obstacles(obstructed.contains(record.id) &&
                                (record.custom_ops.empty() || !describe_obstacles(db, record).empty()));
      append(product.mutable_custom_ops(), split(record.custom_ops, ','));
      product.set_members(count_members(db, record.id));
      const auto releases = storage::list_releases(db, record.id);
      product.set_live_releases(std::count_if(releases.begin(), releases.end(),
                                              [](const auto& release) { return !release.retired; }));
      for (const storage::TargetRecord& target : list_targets(db, record.id)) {
        v1::Product::TargetState& state = *product.add_targets();
        state.set_target(target.target);
        state.set_bytes(target.delivered_bytes);
        state.set_drop_in_bytes(target.delivered_drop_in_bytes);
        state.set_budget(target.budget);
        state.set_drop_in_budget(target.drop_in_budget);
      }
    }
  });
  return response;
}

v1::ListMembersResponse Fleet::list_members(const Caller& caller, const v1::ListMembersRequest& request) {
  v1::ListMembersResponse response;
  if (request.has_release()) {
    catch_up_on_releases(caller, ReleaseName(request.release()).product);
  } else {
    catch_up(caller, {request.product()});
  }
  store_.catalog().read(caller.gone(), [&](Database& db) {
    const auto describe_all = [&](const std::vector<storage::MemberRecord>& members) {
      for (const storage::MemberRecord& member : members)
        *response.add_members() = describe_member(member, load_external_files(db, member.model));
    };
    if (request.has_release())
      return describe_all(release_members(db, release_named(db, caller, request.release()).release.id));
    const storage::ProductRecord product = product_named(db, caller, request.product());
    describe_all(storage::list_members(db, product.id));
    append(response.mutable_obstacles(), describe_obstacles(db, product));
  });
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
    if (request.has_models_bytes()) {
      set_models_budget(db, product, request, edit);
    } else {
      const Api api = request.of_drop_in() ? Api::kOnnxRuntime : Api::kOwn;
      set_library_budget(db, product, planner_.variant(request.target(), api), request, edit);
    }
    return edit.finish();
  });
}

v1::ChangeResponse Fleet::set_product(const Caller& caller, const v1::SetProductRequest& request) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "changing a setting");
  check_identifier("product", request.product());
  if (!request.has_ort_version() && !request.has_architectures() && !request.has_custom_ops())
    refuse(Error::Kind::kInvalid, "no setting was given");
  if (constexpr size_t kMostBytes = 64 << 10; request.custom_ops().size() > kMostBytes)
    refuse(Error::Kind::kInvalid, "the list of custom operators has over {} bytes; name their domains",
           kMostBytes);
  const OrtVersion chosen(request.ort_version());
  // A version that is newer than all known is kept as it is, for a later server to know.
  const std::string version = chosen.is_pinned ? ort::Runtime::minor_version(request.ort_version()) : "";

  v1::ChangeResponse response = store_.catalog().write([&](Database& db) {
    storage::ProductRecord product = find_or_add_product(db, request.product());
    ProductEdit edit(db, permit, request.attribution());
    const auto set = [&](const char* name, std::string& setting, const std::string& value) {
      if (std::exchange(setting, value) != value) edit.note("set", name, value);
    };
    if (request.has_ort_version()) set("ort-version", product.ort_version, version);
    if (request.has_architectures())
      set("architectures", product.architectures, architectures_named(request.architectures()));
    if (request.has_custom_ops())
      set("custom-ops", product.custom_ops, CustomOps(request.custom_ops()).text());
    put_settings(db, product);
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
