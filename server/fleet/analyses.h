#pragma once

#include <string_view>

#include "server/base/memory_budget.h"
#include "server/usage/usage.h"

namespace opkiln {

// Analyses files within one budget of memory, for any number of threads.
//
// A file's size says little of what its analysis takes. So each starts with a small share, and one that runs
// out gives it back and waits for a larger one. Nobody waits while holding a share, and as first attempts
// have a part of the budget to themselves, ordinary files never wait for huge ones.
class Analyses {
 public:
  explicit Analyses(uint64_t bytes) : first_attempts_(bytes / 6), later_attempts_(bytes - bytes / 6) {}

  // As `analyze_file`. Throws Error (kOverLimit) for a file that needs more than the budget can give.
  Usage analyze(std::string_view name, std::string_view content, const Abandoned& abandoned);

 private:
  MemoryBudget first_attempts_, later_attempts_;
};

}  // namespace opkiln
