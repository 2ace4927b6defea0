#include "server/base/memory_budget.h"

#include "server/base/refusal.h"

namespace opkiln {

MemoryBudget::Share::Share(MemoryBudget& budget, uint64_t bytes, const Abandoned& abandoned)
    : budget_(budget), bytes_(bytes) {
  constexpr auto kAbandonmentCheck = std::chrono::milliseconds(100);
  std::unique_lock lock(budget.mutex_);
  const auto place = budget.waiting_.insert(budget.waiting_.end(), this);
  bool gone = false;
  while (!(gone = abandoned()) && (place != budget.waiting_.begin() || budget.free_ < bytes)) {
    budget.changed_.wait_for(lock, kAbandonmentCheck);
  }
  budget.waiting_.erase(place);
  budget.changed_.notify_all();
  if (gone) refuse(Error::Kind::kCancelled, "the caller has gone");
  budget.free_ -= bytes;
}

MemoryBudget::Share::~Share() {
  const std::lock_guard lock(budget_.mutex_);
  budget_.free_ += bytes_;
  budget_.changed_.notify_all();
}

}  // namespace opkiln
