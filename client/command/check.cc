// The gate.
#include <fmt/core.h>

#include "client/client.h"
#include "client/command/commands.h"
#include "client/command/output.h"
#include "client/command/report/report.h"
#include "client/command/samples.h"

namespace opkiln::command {
namespace {

v1::CheckRequest::Header request_of(const Arguments& arguments) {
  v1::CheckRequest::Header header;
  if (!arguments.release.empty()) {
    header.set_release(arguments.release);
  } else if (!arguments.live_releases.empty()) {
    header.set_live_releases_of(arguments.live_releases);
  } else {
    header.set_product(arguments.product);
  }
  header.set_runtime(runtime(arguments));
  header.set_target(arguments.target);
  header.set_ort_version(arguments.ort_version);
  header.set_optimize(optimize(arguments));
  header.set_app_changes(arguments.app_changes);
  header.set_weighs_all(!arguments.markdown.empty());
  return header;
}

std::vector<Path> samples_for(const std::vector<client::LocalFile>& files, const Arguments& arguments) {
  if (arguments.samples.empty()) return {};
  if (files.size() != 1) throw std::runtime_error("--samples is for a single model");
  if (arguments.runtime == "onnxruntime" || !arguments.ort_version.empty())
    throw std::runtime_error(
        "--samples needs a library to run, and for ONNX Runtime the server has only the config");
  return find_samples(arguments.samples);
}

}  // namespace

int check(Client& client, const Arguments& arguments) {
  const std::vector<client::LocalFile> files = client::gather_files(arguments.operands, arguments.no_weights);
  const std::vector<Path> samples = samples_for(files, arguments);
  StatusLine status("hashing");
  v1::CheckResponse response = client.check(request_of(arguments), files, status.sending(), status.waiting());
  if (!samples.empty()) {
    status.show("running the samples");
    run_samples(client, arguments, files.front().path, samples, response);
  }
  status.show("");

  for (const std::string& warning : response.warnings())
    fmt::print(stderr, "{}", wrapped("warning: " + warning, 0, 2));
  if (!arguments.markdown.empty()) write_file(arguments.markdown, markdown_report(response));
  if (!arguments.junit.empty()) write_file(arguments.junit, junit_report(response));
  if (!printed_json(arguments, response)) fmt::print("{}", plain_report(response));
  return response.fits() ? 0 : 1;
}

}  // namespace opkiln::command
