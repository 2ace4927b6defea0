#include "server/fleet/recent_plans.h"

#include "server/ort/plan.h"

namespace opkiln {

std::shared_ptr<const ort::Plan> RecentPlans::find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = plans_.find(key);
  return found == plans_.end() ? nullptr : found->second;
}

void RecentPlans::add(const std::string& key, std::shared_ptr<const ort::Plan> plan) {
  constexpr size_t kMostLines = 100'000;  // About 10 MB, and the plans of some hundred products.
  size_t lines = 1 + plan->warnings.size();
  for (const auto& [id, op] : plan->operators) lines += 1 + op.versions.size();
  if (lines > kMostLines) return;
  const std::lock_guard lock(mutex_);
  if (lines_ + lines > kMostLines) {
    plans_.clear();
    lines_ = 0;
  }
  if (plans_.emplace(key, std::move(plan)).second) lines_ += lines;
}

}  // namespace opkiln
