// The parts of a verdict that are not about kernels.
#include <gtest/gtest.h>

#include "server/fleet/interface_changes.h"
#include "server/libraries/target_limits.h"

namespace opkiln {
namespace {

using Lines = std::vector<std::string>;
using Shape = std::vector<int64_t>;
using enum Port::Role;

constexpr auto kAnyShape = std::nullopt;

Lines breaking(const std::vector<Port>& before, const std::vector<Port>& after) {
  return compare_interfaces(before, after).breaking;
}

TEST(Interface, AnInputMayOpenAndAnOutputMayAlsoClose) {
  struct Case {
    std::optional<Shape> before, after;
    bool fits_input, fits_output;
  };
  for (const auto& [before, after, fits_input, fits_output] : std::vector<Case>{
           {Shape{1, 4}, Shape{1, 4}, true, true},
           {Shape{1, 4}, Shape{-1, 4}, true, true},
           {Shape{1, 4}, kAnyShape, true, true},
           {Shape{-1, 4}, Shape{1, 4}, false, true},
           {kAnyShape, Shape{-1}, false, true},
           {Shape{1, 4}, Shape{1, 5}, false, false},
           {Shape{-1}, Shape{-1, -1}, false, false},
           {Shape{}, Shape{1}, false, false},
       }) {
    SCOPED_TRACE(testing::PrintToString(std::pair(before, after)));
    EXPECT_EQ(breaking({{kInput, "x", kFloat, before}}, {{kInput, "x", kFloat, after}}).empty(), fits_input);
    EXPECT_EQ(breaking({{kOutput, "x", kFloat, before}}, {{kOutput, "x", kFloat, after}}).empty(),
              fits_output);
  }
}

TEST(Interface, NamesTypesAndRolesCount) {
  const Port x{kInput, "x", kFloat}, y{kOutput, "y", kFloat}, optional_x{kOptionalInput, "x", kFloat};
  EXPECT_EQ(breaking({x, y}, {{kInput, "z", kFloat}, y}),
            (Lines{"the input 'x' is gone", "the input 'z' is new"}));
  EXPECT_EQ(breaking({x, y}, {x, {kOutput, "y", kInt8}}), Lines{"the output 'y' was float, and is now int8"});
  EXPECT_EQ(breaking({x, {kOutput, "x", kFloat}}, {x, y}), Lines{"the output 'x' is gone"});
  EXPECT_EQ(breaking({optional_x, y}, {x, y}), Lines{"the input 'x' was optional"});
  EXPECT_EQ(breaking({x, y}, {optional_x, {kOptionalInput, "z", kFloat}, y, {kOutput, "more", kFloat}}),
            Lines{});
}

TEST(Interface, WhatFewAppsDependOnIsOnlyDoubtful) {
  const Port a{kOutput, "a", kFloat}, b{kOutput, "b", kFloat};
  const InterfaceChanges changes =
      compare_interfaces(std::vector<Port>{{kOptionalInput, "w", kFloat}, a, b}, std::vector{b, a});
  EXPECT_EQ(changes.breaking, Lines{});
  EXPECT_EQ(changes.doubtful,
            (Lines{"the optional input 'w' is gone", "its outputs are at other positions"}));
}

Lines targets_refusing(const Usage& usage) {
  Lines names;
  for (const Target& target : built_in_targets()) {
    if (!limits_passed(target, usage).empty()) names.push_back(target.name);
  }
  return names;
}

TEST(TargetLimits, FollowFromFilesAndAddresses) {
  const Lines of_32_bits{"armv7", "android", "android-armv7", "android-x86", "wasm32", "wasm32-relaxed"};
  EXPECT_EQ(targets_refusing({.largest_tensor = 1 << 28}), Lines{});
  EXPECT_EQ(targets_refusing({.largest_tensor = (1 << 28) + 1}), of_32_bits);
  EXPECT_EQ(targets_refusing({.external_files = {{"a", 1}}}), Lines{});
  EXPECT_EQ(targets_refusing({.external_files = {{"a", 3U << 30}, {"b", 1U << 30}}}), of_32_bits);
}

}  // namespace
}  // namespace opkiln
