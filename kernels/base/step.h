// What keeps planning apart from running: contents lie behind handles, and only a Step opens one.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/function_ref.h"

namespace opkiln {

// Memory that gets its address after handles to it have been made, and may get another in each run.
struct Location {
  char* address;
  const void* owner;
};

// A place in memory: an offset into a Location, or else an address. It can be moved and compared, but not
// followed.
template <class T>
class Handle {
 public:
  Handle() = default;
  [[gnu::always_inline]] Handle(T* address) : offset_(reinterpret_cast<uintptr_t>(address)) {}
  template <class Other>
  requires std::is_convertible_v<Other*, T*>
  [[gnu::always_inline]] Handle(Handle<Other> other) : Handle(other.location_, other.offset_) {}

  template <class Other>
  [[gnu::always_inline]] Handle<Other> as() const {
    static_assert(std::is_const_v<Other> || !std::is_const_v<T>);
    return {location_, offset_};
  }

  [[gnu::always_inline]] Handle operator+(int64_t count) const {
    return {location_, offset_ + static_cast<uintptr_t>(count) * sizeof(T)};
  }
  [[gnu::always_inline]] void operator+=(int64_t count) { *this = *this + count; }
  [[gnu::always_inline]] bool operator==(Handle other) const {
    return location_ == other.location_ && offset_ == other.offset_;
  }

 private:
  friend class Step;
  friend struct Privileged;
  template <class>
  friend class Handle;

  [[gnu::always_inline]] Handle(Location* location, uintptr_t offset)
      : location_(location), offset_(offset) {}

  Location* location_ = nullptr;
  uintptr_t offset_ = 0;
};

// A handle that is only read. It takes no part in deducing T.
template <class T>
using Source = Handle<const std::type_identity_t<T>>;

class ThreadPool;

// Who runs a step: all of a pool, or the one thread with this number.
struct Crew {
  ThreadPool* pool;
  int thread;
  const bool* cancelled;  // Any thread may set it.
};

// All that running code may do. Only the runtime makes one, and only when the contents are in place.
class Step {
 public:
  using Body = FunctionRef<void(Step step, int64_t first, int64_t last)>;

  // Handing out a task takes a few cache misses, so a task must be worth half of this cost.
  static constexpr int64_t kLeastSharedCost = 16384;

  template <class T>
  [[gnu::always_inline]] T* open(Handle<T> handle) const {
    const char* start = handle.location_ != nullptr ? handle.location_->address : nullptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(start) + handle.offset_);
  }

  // Calls `body` on ranges that together cover [0, count), and returns when all are done. `cost` is the rough
  // number of vector instructions that one item takes; a cheap loop stays on the calling thread. The body's
  // own Step has one thread. If a body calls `fail`, so does this, once the other threads have stopped.
  // Between ranges it stops if the run is cancelled.
  void parallel_for(int64_t count, int64_t cost, Body body) const;
  int threads() const;

  // Calls `fail` if the run is cancelled. For long loops that are not parallel ones.
  void stop_if_cancelled() const;

  // In such a body, which thread this is: a number below the threads() of the Step that began the loop.
  int thread() const { return crew_ != nullptr ? crew_->thread : 0; }

 private:
  friend struct Privileged;

  explicit Step(const Crew* crew) : crew_(crew) {}

  const Crew* crew_;
};

}  // namespace opkiln
