// Memory straight from the system, and the count of it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"

namespace opkiln {

// Whether address space is plentiful, and costs nothing until it is used.
inline constexpr bool kHasRoom = sizeof(void*) == 8;

inline bool lies_within(const void* address, const void* start, size_t bytes) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < bytes;
}

// Counts the bytes that some arenas and reservations hold together.
struct Meter {
  using MayTake = FunctionRef<bool(size_t)>;

  // Calls `fail` if it is refused.
  void take(size_t bytes);

  size_t used = 0, peak = 0;
  size_t limit = SIZE_MAX;
  bool has_refused = false;           // Since this was last cleared.
  const MayTake* may_take = nullptr;  // If there is one, it is asked too.
};

// Address space, of which the start is in use. It has no destructor: see Arena::reservation.
class Reservation {
 public:
  // Calls `fail`, and is then empty. `wanted` is only tried.
  void reserve(size_t wanted, size_t needed);

  // Makes so many bytes usable, or calls `fail`. New ones are zeros, and poisoned.
  void grow(size_t bytes);
  void shrink(size_t bytes);
  void release();

  bool holds(const void* address) const { return lies_within(address, data_, usable_); }
  char* data() const { return data_; }
  size_t size() const { return size_; }
  size_t usable() const { return usable_; }

 private:
  friend class Arena;

  char* data_;
  size_t size_, usable_;
  Meter* meter_;
  Reservation* next_;
};

}  // namespace opkiln
