#pragma once

#include "base/arena.h"
#include "include/opkiln.h"

namespace opkiln {

// Prints the mean time of `runs` runs to standard output: per node, then per operator, costliest first.
void print_profile(const opkiln_session* session, int runs, Arena& arena);

}  // namespace opkiln
