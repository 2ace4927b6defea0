#include "base/arena.h"

#include <algorithm>
#include <cstdint>

#include "base/failure.h"
#include "base/poison.h"
#include "os/os.h"

namespace opkiln {
namespace {

constexpr size_t kCacheLine = os::kAlignment;

// Chunks double from the first size to the second. One from the third on has pages of its own, as the C
// library would keep them once it is freed.
constexpr size_t kLeastChunk = 512, kUsualChunk = 64 << 10,
                 kLeastPagedChunk = kHasRoom ? 128 << 10 : SIZE_MAX;

size_t paged_size(size_t capacity) {
  return (kCacheLine + capacity + os::kLargestPage - 1) & ~(os::kLargestPage - 1);
}

void* take_from_system(size_t capacity) {
  if (capacity < kLeastPagedChunk) return os::allocate(kCacheLine + capacity);
  void* pages = os::reserve_pages(paged_size(capacity));
  if (pages == nullptr || os::commit_pages(pages, paged_size(capacity))) return pages;
  os::release_pages(pages, paged_size(capacity));
  return nullptr;
}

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
  for (Reservation* pages = reservations_; pages != nullptr; pages = pages->next_) pages->release();
  release();
}

void Arena::free(Chunk* chunk) {
  if (chunk == nullptr) return;
  if (meter_ != nullptr) meter_->used -= chunk->capacity;
  unpoison(chunk + 1, chunk->capacity);
  if (chunk->capacity < kLeastPagedChunk) return os::deallocate(chunk);
  os::release_pages(chunk, paged_size(chunk->capacity));
}

bool Arena::holds(const void* address) const {
  const Chunk* chunk = first_;
  while (chunk != nullptr && !lies_within(address, chunk + 1, chunk->capacity)) chunk = chunk->next;
  return chunk != nullptr;
}

void Arena::trim() {
  Chunk*& next = top_.chunk != nullptr ? top_.chunk->next : first_;
  while (Chunk* chunk = next) {
    next = chunk->next;
    free(chunk);
  }
}

void Arena::release() {
  rewind({});
  trim();
}

void Arena::release_children() {
  for (Arena* child = first_child_; child != nullptr; child = child->next_sibling_) child->release();
}

Reservation& Arena::reservation() {
  Reservation& pages = array<Reservation>(1)[0];
  pages.meter_ = meter_;
  pages.next_ = reservations_;
  return *(reservations_ = &pages);
}

Arena& Arena::child() {
  auto* child = new (allocate(1, sizeof(Arena))) Arena(meter_);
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
  poison(memory, bytes + kGapBytes);
  unpoison(memory, bytes);
  top_.used += bytes + kGapBytes;
  return memory;
}

// Moves on to the next chunk, which is replaced if it is too small or would mostly be wasted.
void Arena::advance(size_t bytes) {
  static_assert(sizeof(Chunk) == kCacheLine);
  Chunk*& next = top_.chunk != nullptr ? top_.chunk->next : first_;
  if (next == nullptr || next->capacity < bytes || next->capacity > 2 * bytes + kUsualChunk) {
    if (Chunk* unfit = next) {
      next = unfit->next;
      free(unfit);
    }
    const size_t usual =
        top_.chunk != nullptr ? std::min(2 * top_.chunk->capacity, kUsualChunk) : kLeastChunk;
    const size_t capacity = std::max((bytes + kCacheLine - 1) & ~(kCacheLine - 1), usual);
    if (meter_ != nullptr) meter_->take(capacity);
    void* memory = take_from_system(capacity);
    if (memory == nullptr && meter_ != nullptr) meter_->used -= capacity;
    if (memory == nullptr) fail("out of memory for %zu bytes", bytes);
    next = new (memory) Chunk{next, capacity};
  }
  top_ = {next, 0};
}

std::string_view Arena::copy(std::string_view text) {
  char* copied = array<char>(text.size() + 1).data();
  if (!text.empty()) std::memcpy(copied, text.data(), text.size());
  return {copied, text.size()};
}

void* UntypedList::add(Arena& arena, size_t item_size) {
  if (size_ == capacity_) reserve(arena, 2 * capacity_ + 4, item_size);
  return static_cast<char*>(items_) + size_++ * item_size;
}

void UntypedList::reserve(Arena& arena, size_t capacity, size_t item_size) {
  void* larger = arena.allocate(capacity, item_size);
  if (size_ != 0) std::memcpy(larger, items_, size_ * item_size);
  items_ = larger;
  capacity_ = capacity;
}

}  // namespace opkiln
