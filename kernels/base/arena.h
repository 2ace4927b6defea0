#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/pages.h"

namespace opkiln {

// Memory that is handed out piece by piece and freed all at once. Calls `fail` when there is none left.
class Arena {
  struct Chunk;

 public:
  struct Mark {
    Chunk* chunk = nullptr;
    size_t used = 0;
  };

  Arena() = default;
  explicit Arena(Meter* meter) : meter_(meter) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Zeroed room for `count` items of `size` bytes; aligned to a cache line if it fills one, else to 8 bytes.
  void* allocate(size_t count, size_t size);
  void* allocate_uninitialized(size_t count, size_t size);

  // An array of all-zero items; their default initialisers do not run.
  template <class T>
  std::span<T> array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return {static_cast<T*>(allocate(count, sizeof(T))), count};
  }

  template <class T>
  T& make(const T& value = {}) {
    return *new (array<T>(1).data()) T(value);
  }

  // The copy ends in a NUL, so its data() is a C string.
  std::string_view copy(std::string_view text);

  template <class T>
  std::span<T> copy(std::span<T> items) {
    void* memory = allocate_uninitialized(items.size(), sizeof(T));
    return {static_cast<T*>(std::memcpy(memory, items.data(), items.size_bytes())), items.size()};
  }

  // A further arena that lives as long as this one, which must then never be rewound.
  Arena& child();

  // Likewise, and empty. The arena must have a meter.
  Reservation& reservation();

  // Rewinding takes back all that was allocated since the mark, and keeps the memory for what comes next.
  Mark mark() const { return top_; }
  void rewind(Mark mark) { top_ = mark; }

  // Whether an address lies in memory that it has taken from the system.
  bool holds(const void* address) const;

  // These give memory back to the system: what is not in use; all; all that of the children.
  void trim();
  void release();
  void release_children();

 private:
  void advance(size_t bytes);
  void free(Chunk* chunk);

  Chunk* first_ = nullptr;
  Mark top_;
  Arena* first_child_ = nullptr;
  Arena* next_sibling_ = nullptr;
  Reservation* reservations_ = nullptr;
  Meter* meter_ = nullptr;
};

// What all Lists share, so that it has one copy of its code.
class UntypedList {
 protected:
  void* add(Arena& arena, size_t item_size);
  void reserve(Arena& arena, size_t capacity, size_t item_size);

  void* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// A growing array in an arena. Growing moves the items.
template <class T>
class List : UntypedList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  T& push(Arena& arena, const T& item) { return *new (add(arena, kItemSize)) T(item); }
  void reserve(Arena& arena, size_t capacity) { UntypedList::reserve(arena, capacity, kItemSize); }
  void truncate(size_t size) { size_ = size; }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() const { return static_cast<T*>(items_); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](size_t index) const { return data()[index]; }
  std::span<T> span() const { return {data(), size_}; }

 private:
  static constexpr size_t kItemSize = sizeof(T);  // NOLINT(*-sizeof-*)
};

}  // namespace opkiln
