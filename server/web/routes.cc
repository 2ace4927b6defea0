#include "server/web/routes.h"

#include <utility>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/libraries/bundle.h"
#include "server/web/page.h"
#include "support/text.h"

namespace opkiln::web {
namespace {

struct Call {
  const Caller& caller;
  Fleet& fleet;
  BuildQueue& builds;
  const Parameters& parameters;
  std::string product, release;  // Of the folder, where it has them.
  std::string wildcard;          // What the route's * stands for.

  bool released() const { return !release.empty(); }
  std::string subject() const { return released() ? product + '@' + release : product; }
};

Resource json(const google::protobuf::Message& message) { return {"application/json", to_json(message)}; }

Resource text_file(const char* name, const v1::ExportResponse& exported) {
  return {"text/plain; charset=utf-8", exported.text(), name};
}

v1::ExportRequest export_request(const Call& call) {
  v1::ExportRequest request;
  *request.mutable_options() = export_options(call.parameters);
  if (call.released()) {
    request.set_release(call.subject());
  } else if (!call.product.empty()) {
    request.add_products(call.product);
  }
  return request;
}

v1::ExportResponse header(const Call& call, v1::Runtime runtime) {
  v1::HeaderRequest request;
  *request.mutable_source() = export_request(call);
  request.set_runtime(runtime);
  return call.fleet.header(call.caller, request);
}

Resource config(const Call& call) {
  return text_file("required_ops.config", call.fleet.config(call.caller, export_request(call)));
}

Resource ort_header(const Call& call) {
  return text_file("allowed_types.inc", header(call, v1::RUNTIME_ONNXRUNTIME));
}

Resource our_header(const Call& call) {
  return text_file("opkiln_selection.h", header(call, v1::RUNTIME_OPKILN));
}

Resource usage(const Call& call) {
  v1::UsageRequest request = usage_request(call.parameters);
  if (call.released()) return json(call.fleet.release_usage(call.caller, call.subject(), request));
  if (!call.product.empty()) request.add_products(call.product);
  return json(call.fleet.usage(call.caller, request));
}

Resource upgrade(const Call& call) {
  v1::UpgradeRequest request = upgrade_request(call.parameters);
  if (!call.product.empty()) request.add_products(call.product);
  return json(call.fleet.preview_upgrade(call.caller, request));
}

Resource members(const Call& call) {
  v1::ListMembersRequest request;
  *(call.released() ? request.mutable_release() : request.mutable_product()) = call.subject();
  return json(call.fleet.list_members(call.caller, request));
}

Resource uses(const Call& call) {
  return json(call.fleet.member_uses(call.caller, call.product,
                                     Query(call.parameters, {"member"}).required("member")));
}

Resource history(const Call& call) {
  v1::HistoryRequest request;
  request.set_product(call.product);
  request.set_limit(Query(call.parameters, {"limit"}).count("limit"));
  return json(call.fleet.history(call.caller, request));
}

Resource releases(const Call& call) {
  v1::ListReleasesRequest request;
  request.set_product(call.product);
  return json(call.fleet.list_releases(call.caller, request));
}

Resource diff(const Call& call) {
  const Query query(call.parameters, {"since", "target"});
  v1::DiffRequest request;
  request.set_before(call.product + '@' + query.required("since"));
  request.set_after(call.subject());
  request.set_target(query.text("target"));
  return json(call.fleet.diff(call.caller, request));
}

Resource library(const Call& call) {
  if (!call.released()) return json(call.fleet.delivered_library(call.caller, call.product, call.wildcard));
  v1::SizeRequest request;
  request.set_release(call.subject());
  request.set_target(call.wildcard);
  return json(call.fleet.size(call.caller, request).library());
}

Resource bundle(const Call& call) {
  v1::DownloadRequest frozen;
  frozen.mutable_released()->set_release(call.subject());
  frozen.mutable_released()->set_target(call.wildcard);
  Bundle found = call.released() ? call.fleet.download(call.caller, frozen)
                                 : call.fleet.finished_bundle(call.caller, call.product, call.wildcard);
  return {"application/x-tar", std::move(found.archive),
          fmt::format("{}-{}.tar", call.subject(), call.wildcard)};
}

Resource command(const Call&) {
  const Path file = std::filesystem::read_symlink("/proc/self/exe").replace_filename("opkiln-static");
  if (!std::filesystem::exists(file))
    refuse(Error::Kind::kNotFound,
           "this server has no opkiln-static beside its own program; deploy/package builds it");
  return {"application/octet-stream", read_file(file), "opkiln"};
}

// As debuginfod has it.
Resource debug_file(const Call& call) {
  return {"application/octet-stream", call.fleet.debug_file(call.caller, call.wildcard)};
}

Resource products(const Call& call) { return json(call.fleet.list_products(call.caller, {})); }

Resource builds(const Call& call) {
  return json(call.builds.list(call.caller, Query(call.parameters, {"limit"}).count("limit")));
}

Resource build(const Call& call) { return json(call.builds.status(call.caller, call.wildcard)); }

enum Folder : uint8_t { kRoot = 1, kFleet = 2, kProduct = 4, kRelease = 8 };

struct Route {
  std::string_view pattern;
  unsigned folders;
  Resource (*answer)(const Call&);
  bool has_parameters = false;
};

constexpr Route kRoutes[] = {
    {"client/opkiln", kRoot, command},
    {"buildid/*/debuginfo", kRoot, debug_file},
    {"products.json", kRoot, products},
    {"builds.json", kRoot, builds, true},
    {"builds/*.json", kRoot, build},
    {"required_ops.config", kFleet | kProduct | kRelease, config, true},
    {"allowed_types.inc", kFleet | kProduct | kRelease, ort_header, true},
    {"opkiln_selection.h", kFleet | kProduct | kRelease, our_header, true},
    {"usage.json", kFleet | kProduct | kRelease, usage, true},
    {"upgrade.json", kFleet | kProduct, upgrade, true},
    {"members.json", kProduct | kRelease, members},
    {"libraries/*.json", kProduct | kRelease, library},
    {"libraries/*.tar", kProduct | kRelease, bundle},
    {"uses.json", kProduct, uses, true},
    {"history.json", kProduct, history, true},
    {"releases.json", kProduct, releases},
    {"diff.json", kRelease, diff, true},
};

// If `path` starts with "FOLDER/NAME/", takes that off and gives the name.
std::string take_named_folder(std::string_view& path, std::string_view folder) {
  const size_t end = path.find('/', folder.size());
  if (!path.starts_with(folder) || end == std::string_view::npos || end == folder.size()) return {};
  return std::string(std::exchange(path, path.substr(end + 1)).substr(folder.size(), end - folder.size()));
}

Folder take_folder(std::string_view& path, Call& call) {
  if (constexpr std::string_view kName = "fleet/"; path.starts_with(kName)) {
    path.remove_prefix(kName.size());
    return kFleet;
  }
  call.product = take_named_folder(path, "products/");
  if (call.product.empty()) return kRoot;
  call.release = take_named_folder(path, "releases/");
  return call.released() ? kRelease : kProduct;
}

bool match(std::string_view pattern, std::string_view path, std::string& wildcard) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == path;
  if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) ||
      !path.ends_with(pattern.substr(star + 1))) {
    return false;
  }
  wildcard = path.substr(star, path.size() - pattern.size() + 1);
  return true;
}

}  // namespace

Resource find_resource(const Caller& caller, Fleet& fleet, BuildQueue& builds, const std::string& path,
                       const Parameters& parameters) {
  if (auto file = page_file(path)) return std::move(*file);
  Call call{caller, fleet, builds, parameters};
  std::string_view rest = std::string_view(path).substr(path.starts_with('/') ? 1 : 0);
  const Folder folder = take_folder(rest, call);
  for (const Route& route : kRoutes) {
    if (!(route.folders & folder) || !match(route.pattern, rest, call.wildcard)) continue;
    if (!route.has_parameters) refuse_unknown_parameters(parameters, {});
    return route.answer(call);
  }
  std::vector<std::string_view> neighbours;
  for (const Route& route : kRoutes) {
    if (route.folders & folder) neighbours.push_back(route.pattern);
  }
  refuse(Error::Kind::kNotFound, "unknown path '{}'; {} has {}", printable(path),
         printable(path.substr(0, path.size() - rest.size())), join(neighbours, ", "));
}

}  // namespace opkiln::web
