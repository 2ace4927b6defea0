// The queue as callers see it. Its workers' side is in queue_worker.cc.
#include "server/libraries/queue.h"

#include <spdlog/spdlog.h>

#include <ctime>

#include "server/access/caller.h"
#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/telemetry/log.h"
#include "support/archive.h"
#include "support/text.h"

namespace opkiln {
namespace {

using storage::BuildState;
using storage::Database;

// Changes wake waiters at once. This only bounds how long one lingers after its caller has gone.
constexpr auto kAbandonmentCheck = std::chrono::milliseconds(250);
// Each note of a use waits for the disk, and retention needs no finer grain.
constexpr int64_t kUseGrainSeconds = 60;

bool has_ended(const v1::Build& build) {
  return build.state() != v1::Build::STATE_QUEUED && build.state() != v1::Build::STATE_RUNNING;
}

v1::Build status_of(const storage::BuildRecord& record) {
  v1::Build build;
  build.set_key(record.key);
  build.set_target(record.target);
  switch (record.state) {
    case BuildState::kPending: build.set_state(v1::Build::STATE_QUEUED); break;
    case BuildState::kSucceeded: build.set_state(v1::Build::STATE_SUCCEEDED); break;
    case BuildState::kFailed: build.set_state(v1::Build::STATE_FAILED); break;
    case BuildState::kCancelled: build.set_state(v1::Build::STATE_CANCELLED); break;
  }
  build.mutable_requested()->set_seconds(record.requested_at);
  build.set_log(record.log);
  return build;
}

}  // namespace

v1::Build BuildQueue::start(const Selection& selection, const Target& target) {
  Plan plan = planner_.plan(selection, target);
  const std::lock_guard lock(mutex_);
  if (stopping_) refuse(Error::Kind::kUnavailable, "the server is stopping");
  if (const auto job = active_.find(plan.key); job != active_.end()) return job->second->status;
  const auto known = store_.catalog().read([&](Database& db) { return find_build(db, plan.key); });
  if (known && known->state == BuildState::kSucceeded) return status_of(*known);
  if (waiting_.size() >= max_waiting_) {
    refuse(Error::Kind::kExhausted, "the queue is full, with {} waiting",
           counted(std::ssize(waiting_), "build"));
  }

  const int64_t now = std::time(nullptr);
  const storage::BuildRecord record{.key = plan.key,
                                    .target = target.name,
                                    .requested_at = now,
                                    .used_at = now,
                                    .selection = serialize(selection)};
  store_.catalog().write([&](Database& db) { put_build(db, record); });
  const auto job = std::make_shared<Job>(Job{std::move(plan), status_of(record)});
  active_[record.key] = job;
  waiting_.push_back(job);
  const LogField build("build", record.key);
  spdlog::info("build queued");
  changed_.notify_all();
  return job->status;
}

std::string BuildQueue::whole_key(const std::string& prefix) {
  if (!is_digest(prefix)) caller().require_fleet("naming a build by the start of its key");
  const auto keys = store_.catalog().read([&](Database& db) { return build_keys_starting(db, prefix); });
  if (keys.empty() || prefix.empty()) refuse_unknown("build", prefix, {});
  if (keys.size() > 1) refuse(Error::Kind::kInvalid, "{} builds start with '{}'", keys.size(), prefix);
  return keys.front();
}

v1::Build BuildQueue::stored_status(const std::string& key) {
  const auto record = store_.catalog().read([&](Database& db) { return find_build(db, key); });
  if (!record) refuse_unknown("build", key, {});
  return status_of(*record);
}

void BuildQueue::watch(const std::string& key, const std::function<void(const v1::Build&)>& report,
                       const Abandoned& abandoned) {
  const std::string whole = whole_key(key);
  std::unique_lock lock(mutex_);
  const auto found = active_.find(whole);
  const std::shared_ptr<Job> job = found == active_.end() ? nullptr : found->second;
  for (v1::Build seen = job ? job->status : stored_status(whole);; seen = job->status) {
    lock.unlock();
    report(seen);
    if (!job || has_ended(seen)) return;
    lock.lock();
    while (job->status.state() == seen.state() && job->status.steps_done() == seen.steps_done()) {
      if (stopping_)
        refuse(Error::Kind::kUnavailable, "the server is stopping; the build resumes when it is back");
      if (abandoned()) refuse(Error::Kind::kCancelled, "the caller has gone");
      changed_.wait_for(lock, kAbandonmentCheck);
    }
  }
}

v1::Build BuildQueue::cancel(const std::string& key) {
  caller().require(Rights::kWrite, "cancelling a build");
  caller().require_fleet("cancelling a build");
  const std::string whole = whole_key(key);
  std::unique_lock lock(mutex_);
  const auto found = active_.find(whole);
  if (found == active_.end()) return stored_status(whole);
  const std::shared_ptr<Job> job = found->second;
  job->cancelled = true;
  job->stop.request_stop();
  if (std::erase(waiting_, job)) {
    lock.unlock();
    finish(*job, {});
    lock.lock();
  }
  changed_.wait(lock, [&] { return stopping_ || has_ended(job->status); });
  return job->status;
}

v1::Build BuildQueue::status(const std::string& key) {
  const std::string whole = whole_key(key);
  const std::lock_guard lock(mutex_);
  const auto job = active_.find(whole);
  return job == active_.end() ? stored_status(whole) : job->second->status;
}

BuildQueue::Load BuildQueue::load() {
  const std::lock_guard lock(mutex_);
  return {waiting_.size(), active_.size() - waiting_.size()};
}

v1::ListBuildsResponse BuildQueue::list(unsigned limit) {
  caller().require_fleet("listing builds");
  const std::lock_guard lock(mutex_);
  v1::ListBuildsResponse response;
  for (const auto& record : store_.catalog().read([&](Database& db) { return list_builds(db, limit); })) {
    const auto job = active_.find(record.key);
    *response.add_builds() = job == active_.end() ? status_of(record) : job->second->status;
  }
  return response;
}

// A damaged result is forgotten, as a build can always be made again.
std::optional<Built> BuildQueue::read_result(const std::string& key) {
  const auto record = store_.catalog().read([&](Database& db) { return find_build(db, key); });
  if (!record || record->state != BuildState::kSucceeded) return {};
  std::string archive;
  if (std::filesystem::exists(store_.blobs().path(record->archive))) {
    archive = read_file(store_.blobs().path(record->archive));
  }
  if (sha256(archive) != record->archive) {
    store_.catalog().write([&](Database& db) { remove_build(db, key); });
    return {};
  }
  if (const int64_t now = std::time(nullptr); now - record->used_at > kUseGrainSeconds) {
    store_.catalog().write([&](Database& db) { mark_build_used(db, key, now); });
  }
  return Built{from_json<v1::Library>(record->library), unpack(archive)};
}

Built BuildQueue::obtain(const Selection& selection, const Target& target, const Abandoned& abandoned) {
  constexpr int kAttempts = 3;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    v1::Build build = start(selection, target);
    const std::string key = build.key();
    const auto remember = [&](const v1::Build& latest) { build = latest; };
    if (!has_ended(build)) watch(key, remember, abandoned);
    if (build.state() == v1::Build::STATE_CANCELLED)
      refuse(Error::Kind::kCancelled, "build {:.12} was cancelled", key);
    if (build.state() == v1::Build::STATE_FAILED) {
      refuse(Error::Kind::kInternal, "build {:.12} failed:\n{}", key, build.log());
    }
    if (auto built = read_result(key)) return std::move(*built);
  }
  refuse(Error::Kind::kInternal, "the server cannot keep the build's result");
}

}  // namespace opkiln
