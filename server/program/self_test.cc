#include "server/program/self_test.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

#include "support/process.h"

namespace opkiln {
namespace {

constexpr auto kInterval = std::chrono::seconds(30);

// What went wrong, or nothing.
std::string test_toolchain(const Path& scratch, bool needs_distcc, const std::stop_token& stop) try {
  const TemporaryFolder folder(scratch);
  write_file(folder.path() / "probe.cc", "#include <stdint.h>\nconstinit int32_t probe = 1;\n");
  std::vector<std::vector<std::string>> steps{{"ninja", "--version"},
                                              {"ccache", "--version"},
                                              {"g++", "-std=c++20", "-fPIC", "-c", "probe.cc"},
                                              {"gcc", "-shared", "probe.o", "-lm", "-o", "probe.so"},
                                              {"objcopy", "--strip-unneeded", "probe.o"},
                                              {"ar", "rcs", "probe.a", "probe.o"}};
  if (needs_distcc) steps.push_back({"distcc", "--version"});
  for (const std::vector<std::string>& words : steps) {
    const Outcome outcome = run({.words = words,
                                 .folder = folder.path(),
                                 .environment = {"TMPDIR=" + folder.path().string()},
                                 .time_limit = std::chrono::minutes(1),
                                 .should_stop = [&] { return stop.stop_requested(); }});
    if (!outcome.failure.empty())
      return fmt::format("{} {}\n{}", words.front(), outcome.failure, outcome.output);
  }
  return "";
} catch (const std::exception& error) {
  return error.what();
}

}  // namespace

SelfTest::SelfTest(const Path& scratch, bool needs_distcc) {
  thread_ = std::jthread([this, scratch, needs_distcc](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    do {
      const std::string problem = test_toolchain(scratch, needs_distcc, stop);
      if (stop.stop_requested()) return;
      obstacle_ = problem.empty() ? "" : "the toolchain failed its self-test; the log tells why";
      if (problem.empty()) return spdlog::info("the toolchain passed its self-test");
      spdlog::error("the toolchain failed its self-test: {}", problem);
    } while (!never.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); }));
  });
}

}  // namespace opkiln
