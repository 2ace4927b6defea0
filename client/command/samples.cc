#include "client/command/samples.h"

#include <fmt/core.h>
#include <grpc/status.h>

#include <algorithm>

#include "client/command/output.h"
#include "client/command/sample_values.h"
#include "support/archive.h"
#include "support/host.h"
#include "support/process.h"
#include "support/text.h"

namespace opkiln::command {
namespace {

namespace fs = std::filesystem;
using Verdict = v1::CheckResponse::Verdict;

bool is_sample(const Path& folder) {
  return fs::exists(folder / "input_0.pb") || fs::exists(folder / "output_0.pb");
}

v1::CheckResponse::Run run_sample(const Path& bundle, const Path& model, const Path& sample,
                                  const Arguments& arguments) {
  const TemporaryFolder outputs(bundle);
  const auto start = std::chrono::steady_clock::now();
  // These arguments are those of every release's runner.
  const Outcome outcome =
      run({.words = {bundle / "bin/opkiln-run", fs::absolute(model), fs::absolute(sample), outputs.path()},
           .time_limit = arguments.connection.timeout,
           .yields = false});
  v1::CheckResponse::Run result;
  result.set_seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  result.set_sample(printable(sample.string()));
  result.set_peak_bytes(outcome.peak_bytes);
  result.set_failure(outcome.failure.empty()
                         ? compare_outputs(model, sample, outputs.path(), {arguments.rtol, arguments.atol})
                     : outcome.output.empty() ? "opkiln-run " + outcome.failure
                                              : join(split(outcome.output, '\n'), " "));
  return result;
}

client::Download fetch_library(Client& client, const Arguments& arguments, const Verdict& verdict) {
  v1::DownloadRequest request;
  v1::DownloadRequest::Trial& trial = *request.mutable_trial();
  trial.set_subject(verdict.subject());
  trial.set_target(verdict.target());
  trial.set_optimize(optimize(arguments));
  assign(trial.mutable_runnable(), host_targets());
  return client.download(request);
}

}  // namespace

std::vector<Path> find_samples(const Path& folder) {
  if (!fs::is_directory(folder)) throw std::runtime_error(folder.string() + ": no such folder");
  std::vector<Path> samples;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_sample(entry.path()) && !entry.path().filename().string().starts_with('.'))
      samples.push_back(entry.path());
  }
  if (is_sample(folder)) samples = {folder};
  if (samples.empty())
    throw std::runtime_error(folder.string() + " holds no input_0.pb, and no folder that does");
  std::ranges::sort(samples);
  for (const Path& sample : samples) {
    if (!fs::exists(sample / "output_0.pb"))
      throw std::runtime_error(sample.string() + " holds no output_0.pb to compare with");
  }
  return samples;
}

void run_samples(Client& client, const Arguments& arguments, const Path& model,
                 const std::vector<Path>& samples, v1::CheckResponse& response) {
  std::map<std::string, Verdict> tried;  // By the bundle's digest.
  for (Verdict& verdict : *response.mutable_verdicts()) {
    if (!verdict.misses().empty()) continue;
    client::Download library;
    try {
      library = fetch_library(client, arguments, verdict);
    } catch (const client::CallError& error) {
      if (error.code() != GRPC_STATUS_NOT_FOUND) throw;
      response.add_warnings(fmt::format("the samples were not run: {}", error.what()));
      continue;
    }
    if (const auto [known, is_new] = tried.try_emplace(library.digest); is_new) {
      const TemporaryFolder bundle(fs::temp_directory_path());
      write_files(unpack(library.archive), bundle.path());
      for (const Path& sample : samples) {
        v1::CheckResponse::Run& run = *known->second.add_runs() =
            run_sample(bundle.path(), model, sample, arguments);
        run.set_target(library.manifest.library().target());
        if (!run.failure().empty()) response.set_fits(false);
      }
    }
    *verdict.mutable_runs() = tried[library.digest].runs();
  }
}

}  // namespace opkiln::command
