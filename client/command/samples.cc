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
using Run = v1::CheckResponse::Run;
using Verdict = v1::CheckResponse::Verdict;

bool is_sample(const Path& folder) {
  return fs::exists(folder / "input_0.pb") || fs::exists(folder / "output_0.pb");
}

// The number on the line that starts so; 0 if there is none.
double figure_in(const std::string& output, const std::string& start) {
  const size_t at = output.find(start);
  return at != output.npos ? std::strtod(&output[at + start.size()], nullptr) : 0;
}

// The opkiln-run of a bundle.
class Runner {
 public:
  Runner(const client::Download& library, const Path& model, const Arguments& arguments)
      : bundle_(fs::temp_directory_path()), model_(fs::absolute(model)), arguments_(arguments) {
    write_files(unpack(library.archive), bundle_.path());
    measures_ = run({.words = {program(), "--help"}}).output.find("--measure") != std::string::npos;
  }

  // Sets the run's time and memory, or its failure.
  void run_on(const Path& sample, const Path& outputs, Run& result) const {
    const auto [outcome, seconds] = timed(sample, outputs, measures_ ? "--measure" : "--repeat=1");
    if (!outcome.failure.empty()) {
      return result.set_failure(outcome.output.empty() ? "opkiln-run " + outcome.failure
                                                       : join(split(outcome.output, '\n'), " "));
    }
    result.set_seconds(measures_ ? figure_in(outcome.output, "first seconds: ") : seconds);
    result.set_warm_seconds(measures_ ? figure_in(outcome.output, "warm seconds: ")
                                      : warm_seconds(sample, outputs));
    const auto peak = static_cast<uint64_t>(figure_in(outcome.output, "peak bytes: "));
    result.set_peak_bytes(peak != 0 ? peak : outcome.peak_bytes);
  }

 private:
  Path program() const { return bundle_.path() / "bin/opkiln-run"; }

  std::pair<Outcome, double> timed(const Path& sample, const Path& outputs, const std::string& option) const {
    const auto start = std::chrono::steady_clock::now();
    Outcome outcome = run({.words = {program(), model_, fs::absolute(sample), outputs, option},
                           .time_limit = arguments_.connection.timeout,
                           .yields = false});
    return {std::move(outcome),
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  }

  // A release is frozen with its runner, and one from before --measure can only repeat. The repeats grow
  // until they take several times as long as loading.
  double warm_seconds(const Path& sample, const Path& outputs) const {
    constexpr double kLeastSeconds = 0.05, kLeastTimesLoading = 3;
    const double once = timed(sample, outputs, "--repeat=1").second;
    for (int repeats = 4;; repeats *= 4) {
      const auto [outcome, seconds] = timed(sample, outputs, fmt::format("--repeat={}", 1 + repeats));
      if (!outcome.failure.empty()) throw std::runtime_error("a repeated opkiln-run " + outcome.failure);
      if (seconds - once >= std::max(kLeastSeconds, kLeastTimesLoading * once))
        return (seconds - once) / repeats;
    }
  }

  TemporaryFolder bundle_;
  Path model_;
  const Arguments& arguments_;
  bool measures_ = false;
};

std::vector<std::string> limits_passed(const Run& run, const Criteria& criteria) {
  std::vector<std::string> failures;
  if (criteria.most_seconds && run.warm_seconds() > *criteria.most_seconds) {
    failures.push_back(fmt::format("a warm run takes {}, over the limit of {}", time_of(run.warm_seconds()),
                                   time_of(*criteria.most_seconds)));
  }
  if (criteria.most_bytes && run.peak_bytes() > *criteria.most_bytes) {
    failures.push_back(fmt::format("its memory peaks at {}, over the limit of {}",
                                   megabytes(run.peak_bytes()), megabytes(*criteria.most_bytes)));
  }
  return failures;
}

Run run_sample(const Runner& runner, const SampleValues& values, const Path& sample,
               const Criteria& criteria) {
  Run result;
  result.set_sample(printable(sample.string()));
  result.set_failure(values.unknown_name(sample));
  const TemporaryFolder outputs(fs::temp_directory_path());
  if (result.failure().empty()) runner.run_on(sample, outputs.path(), result);
  if (!result.failure().empty()) return result;

  Comparison comparison(criteria);
  values.compare_outputs(sample, outputs.path(), comparison);
  std::vector<std::string> failures = limits_passed(result, criteria);
  if (!comparison.failure().empty()) failures.insert(failures.begin(), comparison.failure());
  result.set_failure(join(failures, "; "));
  result.set_passing_tolerance(comparison.passing_options());
  return result;
}

client::Download fetch_library(Client& client, const Arguments& arguments, const Verdict& verdict) {
  v1::DownloadRequest request;
  v1::DownloadRequest::Trial& trial = *request.mutable_trial();
  trial.set_subject(verdict.subject());
  trial.set_target(verdict.target());
  trial.set_optimize(optimize(arguments));
  // WebAssembly runs the samples of its own verdicts, and never stands in for another target.
  std::vector<std::string> runnable = host_targets();
  if (const std::string own = verdict.target().substr(0, verdict.target().find('+')); runs_in_node(own))
    runnable.insert(runnable.begin(), own);
  assign(trial.mutable_runnable(), runnable);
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
  if (response.verdicts().empty()) {
    Verdict& verdict = *response.add_verdicts();
    verdict.set_subject(arguments.live_releases);
    verdict.set_not_run("it has no live release with a library to run them on");
    return response.set_fits(false);
  }
  std::map<std::string, Verdict> tried;  // By the bundle's digest.
  for (Verdict& verdict : *response.mutable_verdicts()) {
    if (!verdict.misses().empty()) continue;
    client::Download library;
    try {
      library = fetch_library(client, arguments, verdict);
    } catch (const client::CallError& error) {
      if (error.code() != GRPC_STATUS_NOT_FOUND) throw;
      verdict.set_not_run(error.what());
      response.set_fits(false);
      continue;
    }
    if (const auto [known, is_new] = tried.try_emplace(library.digest); is_new) {
      const Runner runner(library, model, arguments);
      const SampleValues values(model);
      for (const Path& sample : samples) {
        Run& run = *known->second.add_runs() = run_sample(runner, values, sample, arguments.criteria);
        run.set_target(library.manifest.library().target());
        if (!run.failure().empty()) response.set_fits(false);
      }
    }
    *verdict.mutable_runs() = tried[library.digest].runs();
  }
}

}  // namespace opkiln::command
