#include "server/fleet/analyses.h"

#include <malloc.h>

#include <algorithm>

#include "server/base/refusal.h"
#include "server/fleet/stored_usage.h"
#include "support/text.h"

namespace opkiln {
namespace {

constexpr uint64_t kFirstShare = 16 << 20, kGrowth = 4;

// Nothing if the share is too small.
std::optional<Usage> attempt(std::string_view name, std::string_view content, const Allowance& share) try {
  return analyze_file(name, content, share);
} catch (const Allowance::Exceeded&) {
  return {};
}

// The allocator keeps what a thread has freed for that thread, where the next analysis would not find it.
struct ReturnsFreedMemory {
  ~ReturnsFreedMemory() { malloc_trim(0); }
};

}  // namespace

Usage Analyses::analyze(std::string_view name, std::string_view content, const Abandoned& abandoned) {
  uint64_t bytes = std::min(kFirstShare, first_attempts_.total());
  {
    const MemoryBudget::Share share(first_attempts_, bytes, abandoned);
    if (auto usage = attempt(name, content, {bytes, abandoned})) return std::move(*usage);
  }
  while (bytes < later_attempts_.total()) {
    bytes = std::min(bytes * kGrowth, later_attempts_.total());
    const MemoryBudget::Share share(later_attempts_, bytes, abandoned);
    const ReturnsFreedMemory at_the_end;
    if (auto usage = attempt(name, content, {bytes, abandoned})) return std::move(*usage);
  }
  refuse(Error::Kind::kOverLimit,
         "{}: analysing it takes more than {} bytes, the most that this server's --analysis-memory allows "
         "one file",
         name, with_commas(bytes));
}

}  // namespace opkiln
