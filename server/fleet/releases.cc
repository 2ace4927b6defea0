// Freezing a product.
#include <set>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/export_source.h"
#include "server/fleet/fleet.h"
#include "server/fleet/intake.h"
#include "server/fleet/member_files.h"
#include "server/fleet/names.h"
#include "server/fleet/product_edit.h"
#include "server/fleet/product_state.h"
#include "server/libraries/absent_files.h"
#include "server/libraries/bundle.h"
#include "server/libraries/symbols.h"
#include "server/libraries/target_limits.h"
#include "server/libraries/verify.h"
#include "support/text.h"

namespace opkiln {
namespace {

v1::Release describe_release(Database& db, const FoundRelease& found) {
  v1::Release release;
  release.set_product(found.product.name);
  release.set_name(found.release.name);
  release.set_revision(found.release.revision);
  release.mutable_created()->set_seconds(found.release.created_at);
  release.set_retired(found.release.retired);
  release.set_ort_version(found.release.ort_version);
  append(release.mutable_custom_ops(), split(found.release.custom_ops, ','));
  append(release.mutable_architectures(), split(found.release.architectures, ','));
  for (const storage::BundleRecord& record : release_bundles(db, found.release.id)) {
    v1::Release::Bundle& bundle = *release.add_bundles();
    bundle.set_target(record.target);
    bundle.set_digest(record.archive);
    bundle.set_library_bytes(record.library_bytes);
    bundle.set_drop_in_bytes(record.drop_in_bytes);
  }
  return release;
}

// The release, if an earlier attempt at this very request has made it. Any other of its name is refused.
std::optional<v1::Release> made_before(Database& db, const ReleaseName& name,
                                       const std::string& request_key) {
  const auto product = find_product(db, name.product);
  if (!product) return {};
  for (const storage::ReleaseRecord& release : list_releases(db, product->id)) {
    if (release.name != name.name) continue;
    if (!request_key.empty() && release.request_key == request_key)
      return describe_release(db, {*product, release});
    refuse(Error::Kind::kAlreadyExists, "{}@{} exists, and a release never changes", name.product, name.name);
  }
  return {};
}

std::vector<storage::MemberRecord> member_records(Database& db, const Members& files) {
  std::vector<storage::MemberRecord> members;
  for (const v1::Member& file : files) members.push_back(member_record(db, file));
  return members;
}

// The product as it would be with its pins and these files. One that does not exist has the id 0.
ProductState with_files(Database& db, const std::string& name, const Members& files) {
  storage::ProductRecord product = find_product(db, name).value_or(storage::ProductRecord{.name = name});
  std::vector<storage::MemberRecord> members = list_members(db, product.id);
  std::erase_if(members, [](const auto& member) { return !member.name.starts_with(kPinPrefix); });
  std::ranges::move(member_records(db, files), std::back_inserter(members));
  std::ranges::sort(members, {}, &storage::MemberRecord::name);
  return {db, std::move(product), std::move(members)};
}

// The product must still have all that was frozen of it before the builds.
void check_still_there(Database& db, const ProductState& state) {
  const auto product = find_product(db, state.product.name);
  bool whole = state.product.id == 0 || (product && product->id == state.product.id);
  for (const storage::MemberRecord& member : state.members)
    whole = whole && find_model(db, member.model.digest) && find_weights(db, member.weights);
  if (!whole)
    refuse(Error::Kind::kAborted, "{} or one of its models was removed meanwhile", state.product.name);
}

// A line for each member that the server could not load, or that a library of the release cannot.
std::vector<std::string> members_not_loaded(const v1::CreateReleaseRequest& request,
                                            const ProductState& state, const std::set<std::string>& targets,
                                            Planner& planner) {
  const bool verifies = !targets.empty() && !request.no_verify();
  std::vector<std::string> lines;
  for (size_t i = 0; i < state.members.size(); ++i) {
    const storage::MemberRecord& member = state.members[i];
    const Usage& usage = state.usage[i].usage;
    const std::string lack = lack_of_weights(member, usage);
    if (verifies ? !lack.empty() : !absent_files(usage.external_files, member.weights).empty())
      lines.push_back(fmt::format("{} could not be loaded: {}", member.name, lack));
  }
  for (const std::string& name : targets) {
    const Target target = planner.known_of(name);
    for (const MemberUsage& member : state.usage) {
      for (const std::string& reason : limits_passed(target, member.usage))
        lines.push_back(fmt::format("{} cannot be loaded on {}: {}", member.name, name, reason));
    }
  }
  return lines;
}

std::set<std::string> choose_targets(const v1::CreateReleaseRequest& request, const ProductState& state,
                                     const std::vector<storage::BundleRecord>& last_release,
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
  if (!names.empty()) return names;
  for (const storage::BundleRecord& bundle : last_release)
    names.insert(planner.variant(bundle.target).name());
  return names.empty() ? std::set{planner.variant("").name()} : names;
}

// The target of a release's twin, if it needs one and the server has its tools.
std::optional<std::string> twin_target(const std::set<std::string>& targets, Planner& planner) {
  const std::string usual = planner.variant("").name();
  const auto serves = [&](const std::string& name) {
    return Variant::named(name).target == usual || Variant::named(name).target == "x86-64";
  };
  if (targets.empty() || std::ranges::any_of(targets, serves)) return {};
  try {
    planner.toolchain(usual);
    return {usual};
  } catch (const Error&) {
    return {};
  }
}

// The bundles of a release in the making, held in the store.
struct Libraries {
  void add(storage::Store& store, Built built, v1::Manifest manifest, bool is_twin) {
    if (!is_twin) delivered.push_back(built.library);
    const Files symbols = std::exchange(built.symbols, {});
    const Bundle bundle = compose_bundle(std::move(built), std::move(manifest), std::time(nullptr));
    storage::Draft archive(store.scratch());
    archive.append(bundle.archive);
    holds.push_back(store.add(archive));
    const v1::Library& library = bundle.manifest.library();
    bundles.push_back({library.target(), bundle.digest, std::ssize(bundle.archive), library.bytes(),
                       to_json(bundle.manifest), is_twin, library.drop_in_bytes()});
    if (!is_twin) bundles.back().debug_files = store_symbols(store, library, symbols, holds);
  }

  std::vector<storage::BundleRecord> bundles;
  std::vector<v1::Library> delivered;
  std::vector<storage::Store::Hold> holds;
};

Libraries build_libraries(const Caller& caller, const v1::CreateReleaseRequest& request,
                          const ProductState& state, const Selection& selection,
                          const std::set<std::string>& targets, Planner& planner, BuildQueue& builds,
                          storage::Store& store) {
  const std::optional<std::string> twin = twin_target(targets, planner);
  std::vector<std::string> all(targets.begin(), targets.end());
  if (twin) all.push_back(*twin);
  for (const std::string& target : all)
    builds.start(caller, state.product.name, selection, planner.variant(target));

  std::map<std::string, Built> built;
  for (const std::string& target : all) {
    built[target] =
        builds.obtain(caller, state.product.name, selection, planner.variant(target), Symbols::kRead);
    if (target != twin) state.check_budget(built[target].library);
  }
  // A library that the server cannot run is verified on one that it can, as they hold the same kernels.
  const auto stand_in = std::ranges::find_if(all, is_native);
  std::map<std::string, v1::Manifest> manifests;  // By the target that was tried.
  Libraries libraries;
  for (const std::string& target : all) {
    const std::string& tried = can_run_here(target) || stand_in == all.end() ? target : *stand_in;
    const auto [manifest, is_new] = manifests.try_emplace(tried, state.manifest());
    manifest->second.set_release(ReleaseName(request.release()).name);
    if (is_new && !request.no_verify())
      verify_models(caller, built[tried], store, state.members, state.usage, manifest->second);
    v1::Manifest own = manifest->second;
    if (tried != target && !request.no_verify()) {
      own.clear_verified_models();
      own.set_verification(fmt::format("the server cannot run {}; on the same kernels for {}, {}", target,
                                       tried, own.verification()));
    }
    libraries.add(store, built[target], std::move(own), target == twin);
  }
  return libraries;
}

}  // namespace

v1::Release Fleet::create_release(const Caller& caller, const v1::CreateReleaseRequest& request,
                                  const ChunkSource& chunks) {
  const ReleaseName name(request.release());
  const WritePermit permit = caller.may<Rights::kWrite>(name.product, "releasing");
  check_attribution(request.attribution());
  check_one_line("the request's key", request.request_key());
  const auto find_earlier = [&](Database& db) { return made_before(db, name, request.request_key()); };
  if (const auto earlier = store_.catalog().read(caller.gone(), find_earlier)) return *earlier;

  const std::optional<int64_t> quota = policy_.quotas.of(name.product);
  const bool has_files = !request.members().empty();
  storage::Staging staging(store_, caller.gone());
  if (has_files) {
    check_members(request.members());
    // So that no file is sent in vain.
    store_.catalog().read(caller.gone(), [&](Database& db) {
      const storage::Id product = find_product(db, name.product).value_or(storage::ProductRecord()).id;
      check_quota(name.product, with_release(db, product, member_records(db, request.members()), {}), quota);
    });
    take_in(caller, request.members(), chunks, staging);
  }
  const std::vector<std::string> warnings =
      has_files ? std::vector<std::string>() : catch_up(caller, {name.product});
  const ProductState state = store_.catalog().read(caller.gone(), [&](Database& db) {
    return has_files ? with_files(db, name.product, request.members())
                     : ProductState(db, caller, name.product);
  });
  if (const int64_t bytes = models_bytes(state.members), budget = state.product.models_budget;
      budget != 0 && bytes > budget)
    refuse(Error::Kind::kPrecondition, "{}", over_models_budget(state.product, bytes));
  const auto last_release = store_.catalog().read([&](Database& db) {
    const auto releases = storage::list_releases(db, state.product.id);
    return release_bundles(db, releases.empty() ? 0 : releases.back().id);
  });

  ExportSource source(state.product, state.usage, request.options());
  const std::set<std::string> targets = choose_targets(request, state, last_release, planner_);
  const Optimize optimize = parse_optimize(request.optimize());
  const Selection selection =
      targets.empty() ? select(state.usage, source.options.global_types, optimize, state.custom_ops())
                      : state.complete_selection(source.options.global_types, optimize);
  const storage::ReleaseExports exports{static_cast<int>(source.options.optimization), source.config().text(),
                                        source.header().text(), selection_header(selection),
                                        serialize(selection)};
  check_blobs(store_, state.members, caller.gone());
  const Libraries libraries =
      build_libraries(caller, request, state, selection, targets, planner_, builds_, store_);

  v1::Release made = store_.catalog().write([&](Database& db) {
    caller.check_present();
    if (auto earlier = find_earlier(db)) return *earlier;
    check_still_there(db, state);
    storage::ProductRecord product = state.product;
    product.id = find_or_add_product(db, name.product).id;
    check_quota(name.product, with_release(db, product.id, state.members, libraries.bundles), quota);
    ProductEdit edit(db, permit, request.attribution());
    const storage::ReleaseRecord wanted = {
        .name = name.name,
        .ort_version = std::string(source.version.runtime->version()),
        .request_key = request.request_key(),
        .architectures = join(ort::names_of(source.options.architectures), ","),
        .custom_ops = state.product.custom_ops};
    const auto release = add_release(db, product, wanted, state.members, exports, libraries.bundles);
    if (!has_files) {
      for (const v1::Library& library : libraries.delivered) note_delivery(db, product, library);
    }
    edit.note("release", name.name);
    edit.finish();
    return describe_release(db, {product, release});
  });
  staging.keep();
  append(made.mutable_warnings(), source.version.warnings);
  append(made.mutable_warnings(), warnings);
  append(made.mutable_warnings(), members_not_loaded(request, state, targets, planner_));
  return made;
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
