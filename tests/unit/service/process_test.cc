#include "support/process.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

namespace opkiln {
namespace {

TEST(Process, WordsReachTheProgramAsTheyAre) {
  const Outcome outcome = run({.words = {"echo", "$HOME; *"}});
  EXPECT_EQ(outcome.failure, "");
  EXPECT_EQ(outcome.output, "$HOME; *\n");
}

TEST(Process, TheServersEnvironmentStaysOut) {
  setenv("CPATH", "/elsewhere", 1);
  EXPECT_EQ(run({.words = {"sh", "-c", "echo $CPATH$GIVEN"}, .environment = {"GIVEN=yes"}}).output, "yes\n");
}

TEST(Process, FailuresAreNamed) {
  EXPECT_EQ(run({.words = {"false"}}).failure, "exited with 1");
  EXPECT_EQ(run({.words = {"no-such-program"}}).failure, "could not be run");
}

TEST(Process, YieldsToTheServer) {
  constexpr int kNicest = 19;
  const int own = getpriority(PRIO_PROCESS, 0);
  EXPECT_EQ(std::stoi(run({.words = {"nice"}}).output), std::min(own + 10, kNicest));
}

TEST(Process, LimitsHold) {
  EXPECT_EQ(run({.words = {"sleep", "600"}, .time_limit = std::chrono::milliseconds(1)}).failure,
            "ran out of time");
  EXPECT_EQ(run({.words = {"sh", "-c", "ulimit -d"}, .memory_limit = 64 << 20}).output, "65536\n");
  const std::vector<std::string> hungry = {"dd", "if=/dev/zero", "of=/dev/null", "bs=128M", "count=1"};
  EXPECT_EQ(run({.words = hungry, .memory_limit = 64 << 20}).failure, "exited with 1");
  EXPECT_EQ(run({.words = hungry, .memory_limit = 256 << 20}).failure, "");
}

}  // namespace
}  // namespace opkiln
