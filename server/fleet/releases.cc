// Freezing a product.
#include <set>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/export_source.h"
#include "server/fleet/intake.h"
#include "server/fleet/names.h"
#include "server/fleet/product_edit.h"
#include "server/fleet/product_state.h"
#include "server/libraries/bundle.h"
#include "server/libraries/verify.h"

namespace opkiln {
namespace {

v1::Release describe_release(Database& db, const FoundRelease& found) {
  v1::Release release;
  release.set_product(found.product.name);
  release.set_name(found.release.name);
  release.set_revision(found.release.revision);
  release.mutable_created()->set_seconds(found.release.created_at);
  release.set_retired(found.release.retired);
  for (const storage::BundleRecord& record : release_bundles(db, found.release.id)) {
    v1::Release::Bundle& bundle = *release.add_bundles();
    bundle.set_target(record.target);
    bundle.set_digest(record.archive);
    bundle.set_library_bytes(record.library_bytes);
  }
  return release;
}

void check_is_new(Database& db, storage::Id product, const ReleaseName& name) {
  for (const storage::ReleaseRecord& release : list_releases(db, product)) {
    if (release.name != name.name) continue;
    refuse(Error::Kind::kAlreadyExists, "{}@{} exists, and a release never changes", name.product, name.name);
  }
}

// The product must still have all that was frozen of it before the builds.
void check_still_there(Database& db, const ProductState& state) {
  const auto product = find_product(db, state.product.name);
  bool whole = product && product->id == state.product.id;
  for (const storage::MemberRecord& member : state.members) whole = whole && find_model(db, member.digest);
  if (!whole)
    refuse(Error::Kind::kAborted, "{} or one of its models was removed meanwhile", state.product.name);
}

void check_quota(Database& db, const ProductState& state, const std::vector<storage::BundleRecord>& bundles,
                 int64_t quota) {
  Footprint footprint(db, state.product);
  for (const storage::MemberRecord& member : state.members) footprint.add(member.digest, member.size);
  for (const storage::BundleRecord& bundle : bundles) footprint.add(bundle.archive, bundle.size);
  footprint.check(quota);
}

std::set<std::string> choose_targets(const v1::CreateReleaseRequest& request, const ProductState& state,
                                     Planner& planner) {
  std::set<std::string> names;
  if (request.no_library()) {
    if (!request.targets().empty())
      refuse(Error::Kind::kInvalid, "a release without a library has no targets");
    return names;
  }
  for (const std::string& name : request.targets()) names.insert(planner.variant(name).name());
  if (!names.empty()) return names;
  for (const storage::TargetRecord& record : state.targets)
    names.insert(planner.variant(record.target).name());
  return names.empty() ? std::set{planner.variant("").name()} : names;
}

}  // namespace

v1::Release Fleet::create_release(const Caller& caller, const v1::CreateReleaseRequest& request) {
  const ReleaseName name(request.release());
  const WritePermit permit = caller.may<Rights::kWrite>(name.product, "releasing");
  check_attribution(request.attribution());
  std::optional<ExportSource> source;
  const ProductState state = store_.catalog().read(caller.gone(), [&](Database& db) {
    ProductState frozen(db, caller, name.product);
    check_is_new(db, frozen.product.id, name);
    source.emplace(db, std::vector{frozen.product}, request.options());
    return frozen;
  });
  const ort::ExportOptions& options = source->options;
  const std::set<std::string> targets = choose_targets(request, state, planner_);
  const Selection selection = targets.empty() ? select(state.usage, options.global_types)
                                              : state.complete_selection(options.global_types);
  const storage::ReleaseExports exports{
      static_cast<int>(options.optimization), ort::export_config(source->members, options).text,
      ort::export_header(source->members, options).text, selection_header(selection), serialize(selection)};

  check_blobs(store_, state.members, caller.gone());
  for (const std::string& target : targets)
    builds_.start(caller, name.product, selection, planner_.variant(target));
  std::vector<storage::BundleRecord> bundles;
  std::vector<v1::Library> libraries;
  std::vector<storage::Store::Hold> blobs;
  for (const std::string& target : targets) {
    Built built = builds_.obtain(caller, name.product, selection, planner_.variant(target));
    state.check_budget(libraries.emplace_back(built.library));
    v1::Manifest manifest = state.manifest();
    manifest.set_release(name.name);
    if (!request.no_verify()) verify_models(built, store_, manifest, caller.gone());
    const Bundle bundle = compose_bundle(std::move(built), std::move(manifest), std::time(nullptr));
    storage::Draft archive(store_.scratch());
    archive.append(bundle.archive);
    blobs.push_back(store_.add(archive));
    bundles.push_back({target, bundle.digest, static_cast<int64_t>(bundle.archive.size()),
                       libraries.back().bytes(), to_json(bundle.manifest)});
  }

  return store_.catalog().write([&](Database& db) {
    caller.check_present();
    check_still_there(db, state);
    if (const auto quota = policy_.quotas.of(name.product)) check_quota(db, state, bundles, *quota);
    ProductEdit edit(db, permit, request.attribution());
    check_is_new(db, state.product.id, name);
    const auto release = add_release(db, state.product, name.name, state.members, exports, bundles);
    for (const v1::Library& library : libraries) note_delivery(db, state.product, library);
    edit.note("release", name.name);
    edit.finish();
    return describe_release(db, {state.product, release});
  });
}

v1::Release Fleet::retire_release(const Caller& caller, const v1::RetireReleaseRequest& request) {
  const WritePermit permit =
      caller.may<Rights::kWrite>(ReleaseName(request.release()).product, "retiring a release");
  return store_.catalog().write([&](Database& db) {
    FoundRelease found = release_named(db, caller, request.release());
    ProductEdit edit(db, permit, request.attribution());
    if (!std::exchange(found.release.retired, true)) {
      storage::retire_release(db, found.release.id);
      edit.note("retire", found.release.name);
    }
    edit.finish();
    return describe_release(db, found);
  });
}

v1::ListReleasesResponse Fleet::list_releases(const Caller& caller, const v1::ListReleasesRequest& request) {
  v1::ListReleasesResponse response;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    const auto products = request.product().empty()
                              ? products_named(db, caller, {})
                              : std::vector{product_named(db, caller, request.product())};
    for (const storage::ProductRecord& product : products) {
      for (const storage::ReleaseRecord& release : storage::list_releases(db, product.id)) {
        *response.add_releases() = describe_release(db, {product, release});
      }
    }
  });
  return response;
}

}  // namespace opkiln
