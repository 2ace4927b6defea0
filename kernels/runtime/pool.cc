#include "runtime/pool.h"

#include <algorithm>

namespace opkiln {
namespace {

constexpr size_t kLeastRegion = kHasRoom ? 64 << 20 : 256 << 10;

// Pages that are given back must be faulted in again, which is as slow as a few passes over them. So they go
// only after several runs in a row have needed under half of them.
constexpr int kMostLeanRuns = 4;
constexpr size_t kLeastGivenBack = 1 << 20;

}  // namespace

void Pool::place(Block& block, int now) {
  size_t kept = 0;
  for (Block* other : busy_) {
    if (other->busy_until >= now) busy_[kept++] = other;
  }
  busy_.truncate(kept);

  Region* home = nullptr;
  size_t smallest = SIZE_MAX;
  for (Region& region : regions_) {
    char *start = region.pages->data(), *const end = start + region.pages->size();
    const auto consider = [&](const char* limit, size_t rank) {
      if (static_cast<size_t>(limit - start) < block.capacity || rank >= smallest) return;
      smallest = rank;
      home = &region;
      block.data = start;
    };
    for (const Block* other : busy_) {
      if (other->data < start || other->data >= end) continue;
      consider(other->data, other->data - start);
      start = other->data + other->capacity;
    }
    consider(end, SIZE_MAX - 1);
  }
  if (home == nullptr) {
    home = &add_region(block.capacity);
    block.data = home->pages->data();
  }
  home->pages->grow(block.data + block.capacity - home->pages->data());
  add(block);
}

void Pool::add(Block& block) {
  for (Region& region : regions_) {
    const size_t offset =
        reinterpret_cast<uintptr_t>(block.data) - reinterpret_cast<uintptr_t>(region.pages->data());
    if (offset < region.pages->size()) region.needed = std::max(region.needed, offset + block.capacity);
  }
  if (block.busy_until < 0) return;
  Block** place = &busy_.push(session_, &block);
  for (; place != busy_.begin() && place[-1]->data > block.data; --place) std::swap(place[-1], place[0]);
}

Pool::Region& Pool::add_region(size_t bytes) {
  size_t total = 0;
  Region* region = nullptr;
  for (Region& each : regions_) {
    total += each.pages->size();
    if (each.pages->size() == 0) region = &each;
  }
  if (region == nullptr) region = &regions_.push(session_, {&session_.reservation()});
  const size_t wanted = std::max(std::max(expected_, total / 2), bytes);
  region->pages->reserve(std::max(kLeastRegion, kHasRoom && wanted < SIZE_MAX / 8 ? 4 * wanted : wanted),
                         bytes);
  expected_ = 0;
  return *region;
}

void Pool::restore(std::span<Block* const> blocks) {
  busy_.truncate(0);
  for (Region& region : regions_) region.needed = 0;
  for (Block* block : blocks) add(*block);
}

void Pool::consolidate() {
  size_t total = 0, count = 0;
  for (const Region& region : regions_) {
    total += region.pages->usable();
    count += region.pages->size() != 0 ? 1 : 0;
  }
  // Without room, only a smaller region gives anything back.
  if (count < 2 && (kHasRoom || count == 0 || regions_[0].pages->size() <= 2 * total + kLeastGivenBack))
    return;
  release();
  expected_ = total;
}

void Pool::settle() {
  size_t held = 0, needed = 0;
  for (Region& region : regions_) {
    region.recently_needed = std::max(lean_runs_ > 0 ? region.recently_needed : 0, region.needed);
    held += region.pages->usable();
    needed += region.needed;
  }
  lean_runs_ = held > 2 * needed + kLeastGivenBack ? lean_runs_ + 1 : 0;
  if (lean_runs_ < kMostLeanRuns) return;
  for (const Region& region : regions_) region.pages->shrink(region.recently_needed);
  lean_runs_ = 0;
}

void Pool::release() {
  for (Region& region : regions_) {
    region.pages->release();
    region = {region.pages};
  }
}

}  // namespace opkiln
