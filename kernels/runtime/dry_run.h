#pragma once

#include "runtime/program.h"

namespace opkiln {

// While there is one, each step runs as it is recorded, through `execute`.
struct DryRun {
  void (*execute)(DryRun& self, Recorder& recorder, const Instruction& step);
  const Operation* failed = nullptr;
};

// Runs a body that the model does not run, to learn the shapes that it would give. Its inputs may make no
// sense, as when it gathers from nothing, so a node whose step fails gives zeros, as does one that would draw
// random numbers. Returns false if even the shapes cannot be had.
[[nodiscard]] bool dry_run(Program& body);

// A loop within such a body need never end, so it gives up after this many trips.
inline constexpr int64_t kMostDryTrips = 10'000;

}  // namespace opkiln
