// From a product to its bundle.
#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/export_source.h"
#include "server/fleet/fleet.h"
#include "server/fleet/intake.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/libraries/bundle.h"
#include "server/libraries/kernel_list.h"
#include "server/libraries/parts_list.h"
#include "server/libraries/symbols.h"
#include "server/libraries/verify.h"
#include "support/text.h"

namespace opkiln {
namespace {

struct Order {
  std::optional<ProductState> state;  // None for all kernels.
  Selection selection;
};

Order read_order(storage::Store& store, const Caller& caller, const v1::BuildRequest& request) {
  const auto global_types = parse_global_types(request.global_types());
  if (request.all_kernels()) {
    if (global_types) refuse(Error::Kind::kInvalid, "global types need a product");
    return {{}, select_all(parse_optimize(request.optimize()))};
  }
  ProductState state = store.catalog().read(
      caller.gone(), [&](Database& db) { return ProductState(db, caller, request.product()); });
  Selection selection = state.complete_selection(global_types, parse_optimize(request.optimize()));
  return {std::move(state), std::move(selection)};
}

Api api_of(const v1::BuildRequest& request) {
  return request.api() == v1::BuildRequest::API_ONNXRUNTIME ? Api::kOnnxRuntime : Api::kOwn;
}

Bundle source_bundle(storage::Store& store, const Caller& caller, const v1::BuildRequest& request) {
  if (!request.target().empty()) refuse(Error::Kind::kInvalid, "a source bundle has no target");
  if (!request.drop_in_version().empty())
    refuse(Error::Kind::kInvalid, "a source bundle's drop-in has no version of ONNX Runtime");
  const Order order = read_order(store, caller, request);
  Built sources{.files = source_project(order.selection, {.api = api_of(request)})};
  *sources.library.mutable_kernels() = list_kernels(order.selection);
  add_components(order.selection, nullptr, sources.library, sources.files);
  if (!order.state) return compose_bundle(std::move(sources), {}, 0);
  return compose_bundle(std::move(sources), order.state->manifest(), order.state->changed);
}

Bundle released_bundle(storage::Store& store, const Caller& caller, const v1::DownloadRequest& request) {
  const std::string& name = request.released().release();
  const auto [record, time] = store.catalog().read(caller.gone(), [&](Database& db) {
    const FoundRelease found = release_named(db, caller, name);
    return std::pair(bundle_of(db, found, request.released().target()), found.release.created_at);
  });
  Bundle bundle = stored_bundle(store, record, name, caller.gone());
  if (!request.with_symbols()) return bundle;
  return with_symbols(store, std::move(bundle), name, time);
}

}  // namespace

v1::ListKernelsResponse Fleet::kernels(const Caller&, const v1::ListKernelsRequest&) {
  v1::ListKernelsResponse response;
  *response.mutable_kernels() = list_kernels(select_all());
  append(response.mutable_targets(), planner_.target_names());
  return response;
}

v1::ListTargetsResponse Fleet::targets(const Caller&, const v1::ListTargetsRequest&) {
  v1::ListTargetsResponse response;
  for (const std::string& name : planner_.target_names()) {
    v1::ListTargetsResponse::Target& target = *response.add_targets();
    target.set_name(name);
    target.set_is_default(name == planner_.variant("").name());
    try {
      append(target.mutable_toolchain(), planner_.toolchain(name).versions);
      target.set_usable(true);
    } catch (const Error& error) {
      target.set_problem(error.what());
    }
  }
  return response;
}

v1::Build Fleet::start_build(const Caller& caller, const v1::BuildRequest& request) {
  if (request.has_product()) catch_up(caller, {request.product()});
  const Variant target = planner_.variant(request.target(), api_of(request), request.drop_in_version());
  return builds_.start(caller, request.product(), read_order(store_, caller, request).selection, target);
}

Bundle Fleet::download(const Caller& caller, const v1::DownloadRequest& request) {
  if (request.has_released()) return released_bundle(store_, caller, request);
  if (request.with_symbols() && !request.has_build())
    refuse(Error::Kind::kInvalid, "only a build or a release has symbols");
  if (request.has_trial()) return trial_bundle(caller, request.trial());
  if (const v1::BuildRequest& wanted = request.has_source() ? request.source() : request.build();
      wanted.has_product())
    catch_up(caller, {wanted.product()});
  if (request.has_source()) return source_bundle(store_, caller, request.source());
  const Variant target =
      planner_.variant(request.build().target(), api_of(request.build()), request.build().drop_in_version());
  const Order order = read_order(store_, caller, request.build());
  Built built = builds_.obtain(caller, request.build().product(), order.selection, target,
                               request.with_symbols() ? Symbols::kRead : Symbols::kLeave);
  if (!order.state) {
    v1::Manifest manifest;
    manifest.set_verification("there are no models");
    return compose_bundle(std::move(built), std::move(manifest), 0);
  }

  const ProductState& state = *order.state;
  state.check_budget(built.library);
  v1::Manifest manifest = state.manifest();
  if (request.verify()) {
    check_blobs(store_, state.members, caller.gone());
    verify_models(caller, built, store_, state.members, state.usage, manifest);
  }
  if (state.target(target.name()).delivered.find(built.library.key()) == std::string::npos) {
    store_.catalog().write([&](Database& db) { note_delivery(db, state.product, built.library); });
  }
  return compose_bundle(std::move(built), std::move(manifest), state.changed);
}

Bundle Fleet::finished_bundle(const Caller& caller, const std::string& product,
                              const std::string& target_name) {
  const Variant target = planner_.variant(target_name);
  const auto state =
      store_.catalog().read(caller.gone(), [&](Database& db) { return ProductState(db, caller, product); });
  std::optional<Built> built = builds_.read_result(
      planner_.plan(state.complete_selection({}, state.delivered_for(target.name())), target).key);
  if (!built) {
    refuse(Error::Kind::kNotFound,
           "{0} as it is now has no library for {1}; run: opkiln build --product {0} --target {1} -o DIR",
           product, target.name());
  }
  state.check_budget(built->library);
  return compose_bundle(std::move(*built), state.manifest(), state.changed);
}

std::string Fleet::debug_file(const Caller& caller, const std::string& build_id) {
  const auto digest = store_.catalog().read(
      caller.gone(), [&](Database& db) { return find_debug_file(db, build_id, caller.products()); });
  if (!digest) refuse(Error::Kind::kNotFound, "no library has the build ID '{}'", excerpt(build_id));
  auto content = read_blob(store_, *digest);
  if (!content) refuse(Error::Kind::kInternal, "blob {} is missing or damaged on the server", *digest);
  return std::move(*content);
}

v1::Library Fleet::delivered_library(const Caller& caller, const std::string& product,
                                     const std::string& target) {
  const storage::TargetRecord record = store_.catalog().read(caller.gone(), [&](Database& db) {
    return find_target(db, product_named(db, caller, product).id, target);
  });
  if (record.delivered.empty()) {
    refuse(Error::Kind::kNotFound, "{} has had no library for {}", product, printable(target));
  }
  return from_json<v1::Library>(record.delivered);
}

}  // namespace opkiln
