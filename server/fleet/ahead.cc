// Starting builds before they are asked for.
#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/base/error.h"
#include "server/fleet/fleet.h"
#include "server/fleet/product_state.h"
#include "server/libraries/plan.h"
#include "server/libraries/queue.h"

namespace opkiln {
namespace {

// A job that uploads in several calls should not get a build after each.
constexpr auto kQuiet = std::chrono::milliseconds(500);

}  // namespace

void Fleet::note_change(const std::string& product) {
  if (policy_.builds_only_on_request) return;
  const std::lock_guard lock(changes_mutex_);
  last_changes_[product] = std::chrono::steady_clock::now();
  has_changes_.notify_one();
}

// Returns false if the queue is busy before all have been started.
bool Fleet::start_builds_for(const std::string& product) try {
  if (const BuildQueue::Load load = builds_.load(); load.waiting + load.running > 0) return false;
  const auto state = store_.catalog().read([&](storage::Database& db) -> std::optional<ProductState> {
    const auto record = find_product(db, product);
    if (!record || list_targets(db, record->id).empty()) return {};
    return ProductState(db, *record, storage::list_members(db, record->id));
  });
  return !state || std::ranges::all_of(state->targets, [&](const storage::TargetRecord& target) {
    return target.delivered.empty() ||
           builds_.start_if_idle(state->complete_selection({}, state->delivered_for(target.target)),
                                 planner_.variant(target.target));
  });
} catch (const std::exception& error) {
  spdlog::info("{} is not built ahead: {}", product, error.what());
  return true;
}

void Fleet::build_ahead(const std::stop_token& stop) {
  std::unique_lock lock(changes_mutex_);
  while (has_changes_.wait(lock, stop, [&] { return !last_changes_.empty(); }) && !stop.stop_requested()) {
    has_changes_.wait_for(lock, stop, kQuiet / 2, [] { return false; });
    for (const auto& [product, time] : std::map(last_changes_)) {
      if (std::chrono::steady_clock::now() < time + kQuiet) continue;
      lock.unlock();
      const bool is_done = start_builds_for(product);
      lock.lock();
      if (!is_done) break;
      if (last_changes_[product] == time) last_changes_.erase(product);
    }
  }
}

}  // namespace opkiln
