// The workers' side of the queue: starting, compiling, recording and stopping.
#include <spdlog/spdlog.h>
#include <spdlog/stopwatch.h>

#include <ctime>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/libraries/queue.h"
#include "server/libraries/symbols.h"
#include "server/telemetry/log.h"
#include "server/telemetry/metrics.h"
#include "support/archive.h"
#include "support/text.h"

namespace opkiln {

using storage::BuildState;
using storage::Database;

BuildQueue::BuildQueue(storage::Store& store, Planner& planner, Workshop& workshop, unsigned workers,
                       unsigned max_waiting)
    : store_(store), planner_(planner), workshop_(workshop) {
  resume();
  max_waiting_ = max_waiting;
  while (workers_.size() < workers) workers_.emplace_back([this] { work(); });
}

void BuildQueue::resume() {
  for (const storage::BuildRecord& record : store_.catalog().read(storage::pending_builds)) {
    try {
      // After an upgrade of the server or the compiler, the same selection has another key.
      const Plan plan = planner_.plan(parse_selection(record.selection), planner_.variant(record.target));
      if (admit("the last run", plan).key() == record.key) continue;
    } catch (const Error& error) {
      spdlog::warn("build {:.12} cannot resume: {}", record.key, error.what());
    }
    store_.catalog().write([&](Database& db) { remove_build(db, record.key); });
  }
}

void BuildQueue::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  for (const auto& [key, job] : active_) job->stop.request_stop();
  changed_.notify_all();
}

void BuildQueue::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || waiting_.size() > 0; });
    if (stopping_) return;
    const std::shared_ptr<Job> job = waiting_.take();
    job->status.set_state(v1::Build::STATE_RUNNING);
    changed_.notify_all();
    lock.unlock();

    const auto progress = [&](unsigned done, unsigned steps) {
      const std::lock_guard lock(mutex_);
      job->status.set_steps_done(done);
      job->status.set_steps(steps);
      changed_.notify_all();
    };
    const LogField build("build", job->plan.key), target("target", job->plan.variant.name());
    spdlog::info("build started");
    const spdlog::stopwatch stopwatch;
    Compiled compiled;
    try {
      compiled = workshop_.compile(job->plan, progress, job->stop.get_token());
    } catch (const std::exception& error) {
      compiled.log = printable(as_error(error).what());
    }
    const char* result = compiled.succeeded ? "succeeded" : job->stop.stop_requested() ? "stopped" : "failed";
    metrics::count_build(job->plan.variant.name(), result, stopwatch.elapsed().count());
    const LogField time("ms", stopwatch.elapsed().count() * 1e3);
    finish(job, compiled);
  }
}

void BuildQueue::finish(const std::shared_ptr<Job>& job, const Compiled& compiled) {
  constexpr size_t kLoggedBytes = 2000;
  std::unique_lock lock(mutex_);
  if (stopping_ && !job->cancelled && !compiled.succeeded) return;  // It stays pending.
  v1::Build status = job->status;
  status.set_state(compiled.succeeded ? v1::Build::STATE_SUCCEEDED
                   : job->cancelled   ? v1::Build::STATE_CANCELLED
                                      : v1::Build::STATE_FAILED);
  lock.unlock();
  try {
    store_result(job->plan, status, compiled);
    status.set_log(compiled.log);
  } catch (const std::exception& error) {
    status.set_state(v1::Build::STATE_FAILED);
    status.set_log(printable(as_error(error).what()));
  }
  if (status.state() == v1::Build::STATE_FAILED) {
    spdlog::error("build failed: {}", shortened(status.log(), kLoggedBytes));
  } else {
    spdlog::info(compiled.succeeded ? "build succeeded" : "build cancelled");
  }
  lock.lock();
  job->status = std::move(status);
  waiting_.end(job);
  active_.erase(job->plan.key);
  changed_.notify_all();
}

void BuildQueue::store_result(const Plan& plan, const v1::Build& status, const Compiled& compiled) {
  const bool was_cancelled = status.state() == v1::Build::STATE_CANCELLED;
  storage::BuildRecord record{.key = plan.key,
                              .target = plan.variant.name(),
                              .state = compiled.succeeded ? BuildState::kSucceeded
                                       : was_cancelled    ? BuildState::kCancelled
                                                          : BuildState::kFailed,
                              .requested_at = status.requested().seconds(),
                              .used_at = std::time(nullptr),
                              .selection = serialize(plan.selection),
                              .log = compiled.log};
  storage::Draft archive(store_.scratch());
  std::vector<storage::Store::Hold> blobs;
  storage::DebugFiles symbols;
  if (compiled.succeeded) {
    archive.append(pack(compiled.files));
    blobs.push_back(store_.add(archive));
    symbols = store_symbols(store_, compiled.library, compiled.symbols, blobs);
    record.archive = archive.finish();
    record.size = static_cast<int64_t>(archive.size());
    record.library = to_json(compiled.library);
  }
  store_.catalog().write([&](Database& db) {
    put_build(db, record);
    add_debug_files_of_build(db, plan.key, symbols);
  });
}

}  // namespace opkiln
