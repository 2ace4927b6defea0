// What keeps tracing apart from running: contents lie behind handles, and only a Step opens one.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/function_ref.h"

namespace opkiln {

// The address of elements that may not be there yet. It can be moved and compared, but not followed.
template <class T>
class Handle {
 public:
  Handle() = default;
  [[gnu::always_inline]] Handle(T* address) : address_(address) {}
  template <class Other>
  requires std::is_convertible_v<Other*, T*>
  [[gnu::always_inline]] Handle(Handle<Other> other) : address_(other.address_) {}

  template <class Other>
  [[gnu::always_inline]] Handle<Other> as() const {
    return reinterpret_cast<Other*>(address_);
  }

  [[gnu::always_inline]] Handle operator+(int64_t count) const { return address_ + count; }
  [[gnu::always_inline]] void operator+=(int64_t count) { address_ += count; }
  [[gnu::always_inline]] bool operator==(Handle other) const { return address_ == other.address_; }

 private:
  friend class Step;
  template <class>
  friend class Handle;

  T* address_ = nullptr;
};

// A handle that is only read. It takes no part in deducing T.
template <class T>
using Source = Handle<const std::type_identity_t<T>>;

class ThreadPool;

// Who runs a step: all of a pool, or the one thread with this number.
struct Crew {
  ThreadPool* pool;
  int thread;
};

// All that running code may do. Only the runtime makes one, and only when the contents are in place.
class Step {
 public:
  using Body = FunctionRef<void(Step step, int64_t first, int64_t last)>;

  // Handing out a task takes a few cache misses, so a task must be worth half of this cost.
  static constexpr int64_t kLeastSharedCost = 16384;

  template <class T>
  [[gnu::always_inline]] T* open(Handle<T> handle) const {
    return handle.address_;
  }

  // Calls `body` on ranges that together cover [0, count), and returns when all are done. `cost` is the rough
  // number of vector instructions that one item takes; a cheap loop stays on the calling thread. The body's
  // own Step has one thread. If a body calls `fail`, so does this, once the other threads have stopped.
  void parallel_for(int64_t count, int64_t cost, Body body) const;
  int threads() const;

  // In such a body, which thread this is: a number below the threads() of the Step that began the loop.
  int thread() const { return crew_ != nullptr ? crew_->thread : 0; }

 private:
  friend struct Untraced;

  explicit Step(const Crew* crew) : crew_(crew) {}

  const Crew* crew_;
};

}  // namespace opkiln
