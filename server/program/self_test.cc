#include "server/program/self_test.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

#include "support/process.h"

namespace opkiln {
namespace {

constexpr std::chrono::seconds kAfterFailure(30), kAfterSuccess(300);

// What went wrong, or nothing.
std::string test_toolchain(const Path& scratch, const Workshop& workshop, bool needs_distcc,
                           const std::stop_token& stop) try {
  const TemporaryFolder folder(scratch);
  write_file(folder.path() / "probe.cc", "#include <stdint.h>\nconstinit int32_t probe = 1;\n");
  std::vector<std::vector<std::string>> steps{{"ninja", "--version"},
                                              {"ccache", "g++", "-std=c++20", "-fPIC", "-c", "probe.cc"},
                                              {"gcc", "-shared", "probe.o", "-lm", "-o", "probe.so"},
                                              {"objcopy", "--strip-unneeded", "probe.o"},
                                              {"ar", "rcs", "probe.a", "probe.o"}};
  if (needs_distcc) steps.push_back({"distcc", "--version"});
  std::vector<std::string> environment = workshop.local_environment(folder.path());
  environment.emplace_back("CCACHE_NOSTATS=1");
  for (const std::vector<std::string>& words : steps) {
    const Outcome outcome = run({.words = words,
                                 .folder = folder.path(),
                                 .environment = environment,
                                 .time_limit = std::chrono::minutes(1),
                                 .should_stop = [&] { return stop.stop_requested(); }});
    if (!outcome.failure.empty())
      return fmt::format("{} {}\n{}", words.front(), outcome.failure, outcome.output);
  }
  probe({.name = "host"}, scratch);
  return "";
} catch (const std::exception& error) {
  return error.what();
}

}  // namespace

SelfTest::SelfTest(const Path& scratch, const Workshop& workshop, bool needs_distcc) {
  thread_ = std::jthread([this, scratch, &workshop, needs_distcc](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    bool has_passed = false;
    do {
      const std::string problem = test_toolchain(scratch, workshop, needs_distcc, stop);
      if (stop.stop_requested()) return;
      obstacle_ = problem.empty() ? "" : "the toolchain failed its self-test; the log tells why";
      if (!problem.empty()) spdlog::error("the toolchain failed its self-test: {}", problem);
      if (problem.empty() && !has_passed) spdlog::info("the toolchain passed its self-test");
      has_passed = problem.empty();
    } while (!never.wait_for(lock, stop, has_passed ? kAfterSuccess : kAfterFailure,
                             [&] { return stop.stop_requested(); }));
  });
}

}  // namespace opkiln
