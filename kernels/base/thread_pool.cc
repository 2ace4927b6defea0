#include "base/thread_pool.h"

#include <algorithm>

#include "base/privileged.h"

namespace opkiln {
namespace {

constexpr int64_t kTaskCost = Step::kLeastSharedCost / 2;
constexpr int64_t kMaxTasksPerShare = 8;

// About a millisecond: longer than the serial stretches within a model, so that workers sleep between runs
// only.
constexpr int kSpins = 1 << 15;

// Yields now and then, in case the thread being waited for shares this core.
void relax(int spin) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__) || __ARM_ARCH >= 7
  asm volatile("isb");
#endif
  if (spin % 1024 == 0) os::yield();
}

}  // namespace

int Step::threads() const { return crew_ != nullptr && crew_->pool != nullptr ? crew_->pool->threads() : 1; }

void Step::parallel_for(int64_t count, int64_t cost, Body body) const {
  if (count <= 0) return;
  if (threads() == 1) return body(Step(nullptr), 0, count);
  crew_->pool->parallel_for(count, cost, body);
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

void ThreadPool::parallel_for(int64_t count, int64_t cost, Step::Body body) {
  const int64_t tasks = std::min(count, count * std::min(cost, kTaskCost) / kTaskCost);
  if (tasks < 2) return body(Privileged::step(), 0, count);
  body_ = &body;
  count_ = count;
  tasks_per_share_ = static_cast<int>(std::clamp<int64_t>(tasks / threads(), 1, kMaxTasksPerShare));
  for (int i = 0; i < threads(); ++i) {
    shares_[i].next_task.store(0, std::memory_order_relaxed);
    shares_[i].failed = false;
  }
  announce();
  work(0);
  ++round_;
  for (int spin = 1; helping_ != 0; ++spin) relax(spin);
  for (const Share& share : std::span(shares_, threads())) {
    if (share.failed) fail_with(share.failure.message);
  }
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
  const Crew alone = {nullptr, thread};
  for (int offset = 0; offset < threads(); ++offset) {
    const int share = (thread + offset) % threads();
    for (int own = 0; (own = shares_[share].next_task++) < tasks_per_share_;) {
      const int64_t task = share * tasks_per_share_ + own;
      const int64_t first = count_ * task / tasks;
      const int64_t last = count_ * (task + 1) / tasks;
      if (first < last) (*body_)(Privileged::step(&alone), first, last);
    }
  }
}

}  // namespace opkiln
