#include "server/libraries/plan.h"

#include <gtest/gtest.h>

#include "server/ort/members.h"

namespace opkiln {
namespace {

std::string key_of(const char* pin, const Target& target, const char* member = "a") {
  const MemberUsage members[] = {{"camera", member, member, pin_usage(pin)}};
  return Planner({target}, testing::TempDir()).plan(select(members), {target.name}).key;
}

TEST(Plan, TheKeyCoversSelectionFlagsAndToolsButNotMembers) {
  const Target target{.name = "host", .flags = {"-DA", "-DB"}};
  const std::string key = key_of("Add:float", target);
  EXPECT_EQ(key_of("Add:float", target, "b"), key);
  EXPECT_NE(key_of("Add:double", target), key);
  EXPECT_NE(key_of("Add:float", {.name = "host", .flags = {"-DA -DB"}}), key);
  EXPECT_NE(key_of("Add:float", {.name = "host", .ar = {"gcc-ar"}, .flags = target.flags}), key);
}

}  // namespace
}  // namespace opkiln
