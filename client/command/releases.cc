#include "client/command/output.h"

namespace opkiln::command {
namespace {

template <class Releases>
void print_releases(const Releases& releases) {
  Table table({"RELEASE", "STATE", "CREATED", ">REVISION", "ONNX RUNTIME", "LIBRARY BYTES"});
  for (const v1::Release& release : releases) {
    std::vector<std::string> libraries;
    for (const v1::Release::Bundle& bundle : release.bundles()) {
      libraries.push_back(
          bundle.target() + ": " +
          with_commas(bundle.drop_in_bytes() != 0 ? bundle.drop_in_bytes() : bundle.library_bytes()));
    }
    table.add({release.product() + '@' + release.name(), release.retired() ? "retired" : "live",
               utc_time(release.created()), with_commas(release.revision()),
               on_architectures(release.ort_version(), release.architectures()), join(libraries, "; ")});
  }
  table.print("There is no release.");
}

int report(const v1::Release& release, const Arguments& arguments) {
  warn(release.warnings());
  if (!printed_json(arguments, release)) print_releases(std::vector{release});
  return 0;
}

}  // namespace

int create_release(Client& client, const Arguments& arguments) {
  v1::CreateReleaseRequest request;
  request.set_release(arguments.release);
  assign(request.mutable_targets(), arguments.targets);
  request.set_no_library(arguments.no_library);
  request.set_no_verify(arguments.no_verify);
  request.set_optimize(optimize(arguments));
  *request.mutable_options() = export_options(arguments);
  *request.mutable_attribution() = attribution(arguments);
  StatusLine status("building and verifying");
  const v1::Release release = client.create_release(
      request, client::gather_files(arguments.operands, arguments.no_weights), status.waiting());
  status.show("");
  return report(release, arguments);
}

int list_releases(Client& client, const Arguments& arguments) {
  v1::ListReleasesRequest request;
  request.set_product(arguments.product);
  const v1::ListReleasesResponse response = client.list_releases(request);
  if (!printed_json(arguments, response)) print_releases(response.releases());
  return 0;
}

int retire_release(Client& client, const Arguments& arguments) {
  v1::RetireReleaseRequest request;
  request.set_release(arguments.release);
  *request.mutable_attribution() = attribution(arguments);
  return report(client.retire_release(request), arguments);
}

int download_release(Client& client, const Arguments& arguments) {
  v1::DownloadRequest request;
  request.mutable_released()->set_release(arguments.release);
  request.mutable_released()->set_target(arguments.target);
  request.set_with_symbols(arguments.symbols);
  unpack_bundle(client.download(request), arguments);
  return 0;
}

}  // namespace opkiln::command
