// Finding out what a target's tools are, and whether they are there.
#pragma once

#include "server/libraries/target.h"
#include "support/files.h"

namespace opkiln {

struct Toolchain {
  Target target;   // With its traits, and the tools and flags of its toolchain file if it has one.
  Words versions;  // What each tool says of itself.
  std::string stamp;
};

// Runs the tools, which write only below `scratch`. Throws Error (kPrecondition), which says what to install.
Toolchain probe(const Target& target, const Path& scratch);

// It differs from a toolchain's `stamp` once a tool of its target has been replaced. It runs nothing.
std::string stamp_of(const Target& target);

// What any tool needs to work without a home: `lasting` for what it keeps between builds, and `passing`.
Words tool_environment(const Path& lasting, const Path& passing);

}  // namespace opkiln
