// Finding out what a target's tools are, and whether they are there.
#pragma once

#include "server/libraries/target.h"

namespace opkiln {

struct Toolchain {
  Target target;                      // With the tools and flags of its toolchain file, if it has one.
  std::vector<std::string> versions;  // What each tool says of itself.
};

// Runs the tools. Throws Error (kPrecondition), which says what to install.
Toolchain probe(const Target& target);

}  // namespace opkiln
