#include "base/thread_pool.h"

#include <algorithm>

#include "base/privileged.h"

namespace opkiln {
namespace {

constexpr int64_t kTaskCost = Step::kLeastSharedCost / 2;
constexpr int64_t kMaxTasksPerShare = 8;

// A millisecond or two of work, after which a thread looks whether its run is cancelled.
constexpr int64_t kRangeCost = 1 << 21;

// About a millisecond: longer than the serial stretches within a model, so that workers sleep between runs
// only. WebAssembly has no instruction that pauses, so its spins are short, and it yields by sleeping.
#if defined(__wasm__)
constexpr int kSpins = 1 << 20, kSpinsPerYield = 1 << 18;
#else
constexpr int kSpins = 1 << 15, kSpinsPerYield = 1 << 10;
#endif

// Yields now and then, in case the thread being waited for shares this core.
void relax(int spin) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__) || __ARM_ARCH >= 7
  asm volatile("isb");
#endif
  if (spin % kSpinsPerYield == 0) os::yield();
}

}  // namespace

int Step::threads() const { return crew_ != nullptr && crew_->pool != nullptr ? crew_->pool->threads() : 1; }

void Step::stop_if_cancelled() const {
  const bool* flag = crew_ != nullptr ? crew_->cancelled : nullptr;
  require(flag == nullptr || !__atomic_load_n(flag, __ATOMIC_RELAXED), "the run was cancelled");
}

void Step::parallel_for(int64_t count, int64_t cost, Body body) const {
  const ThreadPool::Loop loop = {body, count, cost, crew_ != nullptr ? crew_->cancelled : nullptr};
  if (threads() == 1 || !crew_->pool->share(loop)) loop.run(0, 0, count);
}

void ThreadPool::Loop::run(int thread, int64_t first, int64_t last) const {
  const Crew alone = {nullptr, thread, cancelled};
  const Step step = Privileged::step(&alone);
  for (const int64_t most = kRangeCost / (cost | 1) + 1; first < last; first += most) {
    step.stop_if_cancelled();
    body(step, first, std::min(first + most, last));
  }
}

ThreadPool::~ThreadPool() {
  forget_after_fork();
  stopping_ = true;
  announce();
  for (int i = 1; i <= workers_; ++i) os::join(shares_[i].thread);
}

void ThreadPool::start(int threads, Arena& arena) {
  shares_ = arena.array<Share>(threads).data();
  threads_ = threads;
  wake();
}

void ThreadPool::forget_after_fork() {
  if (threads_ == 1 || process_ == os::process_id()) return;
  process_ = os::process_id();
  workers_ = helping_ = sleeping_ = 0;
  is_taken_.store(false, std::memory_order_relaxed);
  mutex_ = {};
  wakeup_ = {};
}

void ThreadPool::wake() {
  forget_after_fork();
  const auto main = [](void* argument) -> void* {
    auto* share = static_cast<Share*>(argument);
    share->pool->serve(static_cast<int>(share - share->pool->shares_));
    return nullptr;
  };
  for (; workers_ + 1 < threads_; ++workers_) {
    Share& share = shares_[workers_ + 1];
    share.pool = this;
    require(os::start(share.thread, main, &share), "cannot start a thread");
  }
}

bool ThreadPool::share(const Loop& loop) {
  const int64_t tasks = std::min(loop.count, loop.count * std::min(loop.cost, kTaskCost) / kTaskCost);
  if (tasks < 2 || is_taken_.exchange(true, std::memory_order_acquire)) return false;
  loop_ = &loop;
  tasks_per_share_ = static_cast<int>(std::clamp<int64_t>(tasks / threads(), 1, kMaxTasksPerShare));
  for (int i = 0; i < threads(); ++i) {
    shares_[i].next_task.store(0, std::memory_order_relaxed);
    shares_[i].failed = false;
  }
  announce();
  work(0);
  ++round_;
  for (int spin = 1; helping_ != 0; ++spin) relax(spin);
  const Share* const end = shares_ + threads();
  const Share* failed = shares_;
  while (failed != end && !failed->failed) ++failed;
  char cause[sizeof(Failure::message)];
  if (failed != end) std::memcpy(cause, failed->failure.message, sizeof cause);
  is_taken_.store(false, std::memory_order_release);
  require(failed == end, cause);
  return true;
}

void ThreadPool::announce() {
  ++round_;
  if (sleeping_ == 0) return;
  os::lock(mutex_);
  os::wake_all(wakeup_);
  os::unlock(mutex_);
}

void ThreadPool::serve(int thread) {
  for (uint32_t round = 0;;) {
    round = await_round(round);
    if (stopping_) return;
    if (round % 2 == 0) continue;
    // The caller closes the round and then waits for helpers, so one of the two sees the other.
    ++helping_;
    if (round_ == round) work(thread);
    --helping_;
  }
}

uint32_t ThreadPool::await_round(uint32_t seen) {
  for (int spin = 1; spin < kSpins; ++spin) {
    if (const uint32_t round = round_; round != seen) return round;
    relax(spin);
  }
  os::lock(mutex_);
  ++sleeping_;
  while (round_ == seen) os::wait(wakeup_, mutex_);
  --sleeping_;
  os::unlock(mutex_);
  return round_;
}

void ThreadPool::work(int thread) {
  Share& own = shares_[thread];
  if (!attempt(own.failure, [&] { take_tasks(thread); })) own.failed = true;
}

void ThreadPool::take_tasks(int thread) {
  const int64_t tasks = int64_t{tasks_per_share_} * threads();
  for (int offset = 0; offset < threads(); ++offset) {
    const int share = (thread + offset) % threads();
    for (int own = 0; (own = shares_[share].next_task++) < tasks_per_share_;) {
      const int64_t task = share * tasks_per_share_ + own;
      loop_->run(thread, loop_->count * task / tasks, loop_->count * (task + 1) / tasks);
    }
  }
}

}  // namespace opkiln
