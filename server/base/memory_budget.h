#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>

#include "server/base/abandoned.h"

namespace opkiln {

// Bytes that threads share. Those who must wait are served in the order of their coming.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t bytes) : total_(bytes), free_(bytes) {}

  uint64_t total() const { return total_; }

  class Share {
   public:
    // Waits for the bytes, which must be at most the total, or until the caller has gone.
    Share(MemoryBudget& budget, uint64_t bytes, const Abandoned& abandoned);
    Share(const Share&) = delete;
    ~Share();

   private:
    MemoryBudget& budget_;
    const uint64_t bytes_;
  };

 private:
  const uint64_t total_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t free_;
  std::list<const Share*> waiting_;
};

}  // namespace opkiln
