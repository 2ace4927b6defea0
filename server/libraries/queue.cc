// The queue as callers see it. Its workers' side is in queue_worker.cc.
#include "server/libraries/queue.h"

#include <spdlog/spdlog.h>

#include <ctime>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/libraries/symbols.h"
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

v1::Build BuildQueue::start(const Caller& caller, const std::string& product, const Selection& selection,
                            const Variant& variant) {
  const std::string party = caller.name().empty() ? "product " + product : "token " + caller.name();
  return admit(party, planner_.plan(selection, variant));
}

bool BuildQueue::start_if_idle(const Selection& selection, const Variant& variant) {
  const Load now = load();
  if (now.waiting + now.running > 0) return false;
  admit("the server", planner_.plan(selection, variant));
  return true;
}

v1::Build BuildQueue::admit(const std::string& party, Plan plan) {
  // Once the build is found not to be active, nobody else can start or end it until this returns.
  const KeyedLocks::Lock admission(admissions_, plan.key);
  std::unique_lock lock(mutex_);
  if (stopping_) refuse(Error::Kind::kUnavailable, "the server is stopping");
  if (const auto job = active_.find(plan.key); job != active_.end()) {
    if (waiting_.contains(job->second)) waiting_.add(party, job->second);
    return job->second->status;
  }
  lock.unlock();
  const auto known = store_.catalog().read([&](Database& db) { return find_build(db, plan.key); });
  if (known && known->state == BuildState::kSucceeded) return status_of(*known);

  const int64_t now = std::time(nullptr);
  const storage::BuildRecord record{.key = plan.key,
                                    .target = plan.variant.name(),
                                    .requested_at = now,
                                    .used_at = now,
                                    .selection = serialize(plan.selection)};
  const auto job = std::make_shared<Job>(Job{std::move(plan), status_of(record)});
  lock.lock();
  check_room(party);
  const auto arrival = arriving_.insert(party);
  lock.unlock();
  try {
    store_.catalog().write([&](Database& db) { put_build(db, record); });
  } catch (...) {
    lock.lock();
    arriving_.erase(arrival);
    throw;
  }
  const LogField build("build", record.key);
  spdlog::info("build queued");
  lock.lock();
  arriving_.erase(arrival);
  active_[record.key] = job;
  waiting_.add(party, job);
  changed_.notify_all();
  return job->status;
}

void BuildQueue::check_room(const std::string& party) const {
  if (const size_t all = waiting_.size() + arriving_.size(); all >= max_waiting_) {
    refuse(Error::Kind::kQueueFull, "the queue is full, with {} waiting", counted(all, "build"));
  }
  if (const size_t own = waiting_.size_of(party) + arriving_.count(party);
      own >= share_of_one(max_waiting_)) {
    refuse(Error::Kind::kQueueFull, "you have {} waiting, and the rest of the queue is kept for others",
           counted(own, "build"));
  }
}

std::shared_ptr<BuildQueue::Job> BuildQueue::active_job(const std::string& key) {
  const KeyedLocks::Lock admission(admissions_, key);
  const std::lock_guard lock(mutex_);
  const auto found = active_.find(key);
  return found == active_.end() ? nullptr : found->second;
}

std::string BuildQueue::whole_key(const Caller& caller, const std::string& prefix) {
  if (!is_digest(prefix)) caller.may_in_fleet<Rights::kRead>("naming a build by the start of its key");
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

void BuildQueue::watch(const Caller& caller, const std::string& key,
                       const std::function<void(const v1::Build&)>& report) {
  const std::string whole = whole_key(caller, key);
  const std::shared_ptr<Job> job = active_job(whole);
  if (!job) return report(stored_status(whole));
  std::unique_lock lock(mutex_);
  for (v1::Build seen = job->status;; seen = job->status) {
    lock.unlock();
    report(seen);
    if (has_ended(seen)) return;
    lock.lock();
    const auto reminder = std::chrono::steady_clock::now() + kLongestSilence;
    while (job->status.state() == seen.state() && job->status.steps_done() == seen.steps_done() &&
           std::chrono::steady_clock::now() < reminder) {
      if (stopping_)
        refuse(Error::Kind::kUnavailable, "the server is stopping; the build resumes when it is back");
      caller.check_present();
      changed_.wait_for(lock, kAbandonmentCheck);
    }
  }
}

v1::Build BuildQueue::cancel(const Caller& caller, const std::string& key) {
  caller.may_in_fleet<Rights::kWrite>("cancelling a build");
  const std::string whole = whole_key(caller, key);
  const std::shared_ptr<Job> job = active_job(whole);
  if (!job) return stored_status(whole);
  std::unique_lock lock(mutex_);
  job->cancelled = true;
  job->stop.request_stop();
  if (waiting_.remove(job)) {
    lock.unlock();
    finish(job, {});
    lock.lock();
  }
  changed_.wait(lock, [&] { return stopping_ || has_ended(job->status); });
  return job->status;
}

v1::Build BuildQueue::status(const Caller& caller, const std::string& key) {
  const std::string whole = whole_key(caller, key);
  const std::shared_ptr<Job> job = active_job(whole);
  if (!job) return stored_status(whole);
  const std::lock_guard lock(mutex_);
  return job->status;
}

BuildQueue::Load BuildQueue::load() {
  const std::lock_guard lock(mutex_);
  return {waiting_.size(), active_.size() - waiting_.size()};
}

v1::ListBuildsResponse BuildQueue::list(const Caller& caller, unsigned limit) {
  caller.may_in_fleet<Rights::kRead>("listing builds");
  // Taken first, so that a build which ends meanwhile never shows as queued again.
  std::unique_lock lock(mutex_);
  const auto active = active_;
  lock.unlock();
  const auto records = store_.catalog().read([&](Database& db) { return list_builds(db, limit); });
  v1::ListBuildsResponse response;
  lock.lock();
  for (const storage::BuildRecord& record : records) {
    const auto job = active.find(record.key);
    v1::Build& build = *response.add_builds() = job == active.end() ? status_of(record) : job->second->status;
    build.clear_log();
  }
  return response;
}

// A damaged result is forgotten, as a build can always be made again.
std::optional<Built> BuildQueue::read_result(const std::string& key, Symbols symbols) {
  const auto record = store_.catalog().read([&](Database& db) { return find_build(db, key); });
  if (!record || record->state != BuildState::kSucceeded) return {};
  auto library = from_json<v1::Library>(record->library);
  const auto archive = read_blob(store_, record->archive);
  auto debug_files = symbols == Symbols::kRead ? read_symbols(store_, library) : Files();
  if (!archive || !debug_files) {
    store_.catalog().write([&](Database& db) { remove_build(db, key); });
    return {};
  }
  if (const int64_t now = std::time(nullptr); now - record->used_at > kUseGrainSeconds) {
    store_.catalog().write([&](Database& db) { mark_build_used(db, key, now); });
  }
  return Built{std::move(library), unpack(*archive), std::move(*debug_files)};
}

Built BuildQueue::obtain(const Caller& caller, const std::string& product, const Selection& selection,
                         const Variant& variant, Symbols symbols) {
  constexpr int kAttempts = 3;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    v1::Build build = start(caller, product, selection, variant);
    const std::string key = build.key();
    const auto remember = [&](const v1::Build& latest) {
      build = latest;
      caller.report(build.steps() == 0 ? fmt::format("waiting to build for {}", build.target())
                                       : fmt::format("building for {}, step {} of {}", build.target(),
                                                     build.steps_done(), build.steps()));
    };
    if (!has_ended(build)) watch(caller, key, remember);
    if (build.state() == v1::Build::STATE_CANCELLED)
      refuse(Error::Kind::kCancelled, "build {:.12} was cancelled", key);
    if (build.state() == v1::Build::STATE_FAILED) {
      refuse(Error::Kind::kInternal, "build {:.12} failed:\n{}", key, build.log());
    }
    if (auto built = read_result(key, symbols)) return std::move(*built);
  }
  refuse(Error::Kind::kInternal, "the server cannot keep the build's result");
}

}  // namespace opkiln
