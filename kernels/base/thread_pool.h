#pragma once

#include <atomic>
#include <cstdint>

#include "base/arena.h"
#include "base/failure.h"
#include "base/step.h"
#include "os/os.h"

namespace opkiln {

// Splits loops between the calling thread and some workers, one loop at a time.
class ThreadPool {
 public:
  // See Step::parallel_for.
  struct Loop {
    void run(int thread, int64_t first, int64_t last) const;

    Step::Body body;
    int64_t count, cost;
    const bool* cancelled;
  };

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // `threads` counts the caller.
  void start(int threads, Arena& arena);
  int threads() const { return threads_; }

  // Before a run: starts any workers that this process lacks, as the child of a fork does.
  void wake();

  // Returns false, and runs none of it, if the loop is too cheap or the workers are busy with another's.
  [[nodiscard]] bool share(const Loop& loop);

 private:
  // Each thread first takes the tasks of its own share, so that it meets the data it wrote in the previous
  // operator, and then helps with the others.
  struct alignas(64) Share {
    std::atomic<int> next_task;
    ThreadPool* pool;
    os::Thread thread;
    bool failed;
    Failure failure;
  };

  void forget_after_fork();
  void serve(int thread);
  uint32_t await_round(uint32_t seen);
  void work(int thread);
  void take_tasks(int thread);
  void announce();

  Share* shares_ = nullptr;
  int threads_ = 1;
  int workers_ = 0, process_ = 0;  // How many have been started, and where.
  std::atomic<bool> is_taken_ = false;
  const Loop* loop_ = nullptr;
  int tasks_per_share_ = 0;

  alignas(64) std::atomic<uint32_t> round_ = 0;  // Odd while a loop is open to workers.
  std::atomic<int> helping_ = 0;
  std::atomic<int> sleeping_ = 0;
  std::atomic<bool> stopping_ = false;
  os::Mutex mutex_;
  os::Condition wakeup_;
};

}  // namespace opkiln
