#include "base/arena.h"

#include <cstdint>

#include "base/failure.h"
#include "os/os.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
constexpr size_t kGapBytes = 8;
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes)
constexpr size_t kGapBytes = 0;
#endif

namespace opkiln {
namespace {

constexpr size_t kCacheLine = os::kAlignment;
constexpr size_t kChunkBytes = size_t{64} << 10;

}  // namespace

struct alignas(kCacheLine) Arena::Chunk {
  Chunk* next;
  size_t capacity;
};

Arena::~Arena() {
  while (Arena* child = first_child_) {
    first_child_ = child->next_sibling_;
    child->~Arena();
  }
  while (Chunk* chunk = first_) {
    first_ = chunk->next;
    os::deallocate(chunk);
  }
}

Arena& Arena::child() {
  auto* child = new (allocate(1, sizeof(Arena))) Arena(may_take_);
  child->next_sibling_ = first_child_;
  first_child_ = child;
  return *child;
}

void* Arena::allocate(size_t count, size_t size) {
  void* memory = allocate_uninitialized(count, size);
  return std::memset(memory, 0, count * size);
}

void* Arena::allocate_uninitialized(size_t count, size_t size) {
  size_t bytes = 0;
  require(!__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX / 2, "a size overflows");
  const size_t alignment = bytes >= kCacheLine ? kCacheLine : 8;
  top_.used = (top_.used + alignment - 1) & ~(alignment - 1);
  if (top_.chunk == nullptr || top_.used + bytes + kGapBytes > top_.chunk->capacity) {
    advance(bytes + kGapBytes);
  }
  char* memory = reinterpret_cast<char*>(top_.chunk + 1) + top_.used;
  // AddressSanitizer is told where each piece ends, and gets a gap after it to watch.
  ASAN_POISON_MEMORY_REGION(memory, bytes + kGapBytes);
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  top_.used += bytes + kGapBytes;
  return memory;
}

// Moves on to the next chunk, which is replaced if it is too small.
void Arena::advance(size_t bytes) {
  Chunk*& next = top_.chunk != nullptr ? top_.chunk->next : first_;
  if (next == nullptr || next->capacity < bytes) {
    const size_t capacity = bytes > kChunkBytes ? (bytes + kCacheLine - 1) & ~(kCacheLine - 1) : kChunkBytes;
<<<<<<< HEAD
    void* memory = os::allocate(sizeof(Chunk) + capacity);
    if (memory == nullptr) fail("out of memory for %zu bytes", bytes);
=======
    void* memory = nullptr;
    const bool is_allowed = may_take_ == nullptr || (*may_take_)(capacity);
    if (!is_allowed || posix_memalign(&memory, kCacheLine, sizeof(Chunk) + capacity) != 0) {
      fail("out of memory for %zu bytes", bytes);
    }
>>>>>>> 6610999 (WIP)
    Chunk* fresh = new (memory) Chunk{next != nullptr ? next->next : nullptr, capacity};
    os::deallocate(next);
    next = fresh;
  }
  top_ = {next, 0};
}

std::string_view Arena::copy(std::string_view text) {
  char* copied = array<char>(text.size() + 1).data();
  if (!text.empty()) std::memcpy(copied, text.data(), text.size());
  return {copied, text.size()};
}

}  // namespace opkiln
