#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "server/access/caller.h"
#include "server/libraries/queue_turns.h"
#include "server/libraries/workshop.h"
#include "storage/builds.h"
#include "storage/store.h"
#include "support/keyed_lock.h"

namespace opkiln {

struct Built {
  v1::Library library;
  Files files;
  Files symbols;  // If they were asked for.
};

enum class Symbols : bool { kLeave, kRead };

// Builds, shared by all who ask for an equal one. What has not ended when the server stops is taken up again
// at its next start. As a build belongs to no product, a caller who is limited to products can only watch
// one, by its whole key. For any number of threads.
class BuildQueue {
 public:
  BuildQueue(storage::Store& store, Planner& planner, Workshop& workshop, unsigned workers,
             unsigned max_waiting = Limits().queue);
  ~BuildQueue() { stop(); }

  // Tokens take turns. On a server without tokens, products do; `product` is empty for all kernels.
  v1::Build start(const Caller& caller, const std::string& product, const Selection& selection,
                  const Variant& variant);
  // For a build that nobody has asked for yet. Does nothing, and returns false, unless the queue is idle.
  bool start_if_idle(const Selection& selection, const Variant& variant);

  // Reports the build's state, each change until it has ended, and every few seconds between.
  // Here and below, `key` may be a prefix.
  void watch(const Caller& caller, const std::string& key,
             const std::function<void(const v1::Build&)>& report);
  // Returns when its processes are gone.
  v1::Build cancel(const Caller& caller, const std::string& key);
  v1::Build status(const Caller& caller, const std::string& key);
  v1::ListBuildsResponse list(const Caller& caller, unsigned limit);

  struct Load {
    size_t waiting = 0, running = 0;
  };
  Load load();

  // Starts the build, waits for it and reads its result. Throws Error if it fails or is cancelled.
  Built obtain(const Caller& caller, const std::string& product, const Selection& selection,
               const Variant& variant, Symbols symbols = Symbols::kLeave);
  // By a whole key. Nothing unless the build has succeeded, and its result is still there and sound.
  std::optional<Built> read_result(const std::string& key, Symbols symbols = Symbols::kLeave);

  // Ends running compiles, and all waits with Error (kUnavailable).
  void stop();

 private:
  struct Job {
    Plan plan;
    v1::Build status;
    std::stop_source stop;
    bool cancelled = false;
  };

  v1::Build admit(const std::string& party, Plan plan);
  void check_room(const std::string& party) const;
  std::shared_ptr<Job> active_job(const std::string& key);
  void resume();
  void work();
  void finish(const std::shared_ptr<Job>& job, const Compiled& compiled);
  void store_result(const Plan& plan, const v1::Build& status, const Compiled& compiled);
  std::string whole_key(const Caller& caller, const std::string& prefix);
  v1::Build stored_status(const std::string& key);

  storage::Store& store_;
  Planner& planner_;
  Workshop& workshop_;

  KeyedLocks admissions_;  // By build key.
  std::mutex mutex_;       // For all below. It is never held while the catalog or a file is used.
  std::condition_variable changed_;
  std::map<std::string, std::shared_ptr<Job>> active_;  // Waiting or running, by key.
  Turns<std::shared_ptr<Job>> waiting_;
  std::multiset<std::string> arriving_;  // The parties whose builds have room, and are being recorded.
  size_t max_waiting_ = SIZE_MAX;        // What resumes was accepted once, so the limit comes after it.
  bool stopping_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace opkiln
