// What the server does unasked: analysing old files again, and collecting garbage.
#include <spdlog/spdlog.h>

#include <condition_variable>

#include "server/base/refusal.h"
#include "server/fleet/fleet.h"

namespace opkiln {
namespace {

constexpr auto kCollectionInterval = std::chrono::minutes(5);

template <class Work>
void logging_failure(std::string_view what, Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    if (as_error(error).kind() != Error::Kind::kCancelled) spdlog::error("{} failed: {}", what, error.what());
  }
}

}  // namespace

v1::CollectGarbageResponse Fleet::collect_garbage(const Caller& caller, const v1::CollectGarbageRequest&) {
  caller.may_in_fleet<Rights::kAdmin>("collecting garbage");
  return collect(caller.gone());
}

v1::CollectGarbageResponse Fleet::collect(const Abandoned& abandoned) {
  const storage::Collected collected = storage::collect_garbage(store_, policy_.retention, abandoned);
  if (collected.bytes_stored > policy_.retention.max_bytes.value_or(INT64_MAX)) {
    spdlog::warn("members and releases alone take {} bytes, which is over the cap", collected.bytes_stored);
  }
  v1::CollectGarbageResponse response;
  response.set_models_removed(collected.models);
  response.set_builds_removed(collected.builds);
  response.set_bytes_freed(collected.bytes_freed);
  response.set_bytes_stored(collected.bytes_stored);
  return response;
}

void Fleet::keep_up(const std::stop_token& stop) {
  const Abandoned stopping = [&] { return stop.stop_requested(); };
  logging_failure("analysing again", [&] { catch_up_on_all(stopping); });

  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, kCollectionInterval, stopping)) {
    logging_failure("collecting garbage", [&] { collect(stopping); });
  }
}

}  // namespace opkiln
