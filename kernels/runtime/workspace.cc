#include "runtime/workspace.h"

#include <algorithm>
#include <utility>

#include "base/failure.h"
#include "base/poison.h"
#include "os/os.h"
#include "runtime/audit.h"

namespace opkiln {
namespace {

constexpr size_t kLeastReserved = kHasRoom ? 64 << 20 : 0;

// Pages that are given back must be faulted in again, which is as slow as a few passes over them. So they go
// only after several runs in a row have needed under half of them.
constexpr int kMostLeanRuns = 4;
constexpr size_t kLeastGivenBack = 1 << 20;

}  // namespace

void Workspace::place(Buffer& buffer) {
  placed_.push(session_, &buffer);
  live_.push(session_, &buffer);
  buffer.is_live = true;
  if (Buffer* donor = buffer.donor) {
    buffer.offset = donor->offset;
    buffer.extent = donor->extent;
    donor->is_live = false;
    return;
  }
  require(buffer.bytes <= PTRDIFF_MAX / 4 && top_ <= PTRDIFF_MAX / 2, "a size overflows");
  const size_t unit = kChecked ? Audit::page_size() : os::kAlignment;
  const size_t extent = buffer.extent = (buffer.bytes + kGapBytes + unit - 1) & ~(unit - 1);
  Hole* best = nullptr;
  for (Hole& hole : holes()) {
    const size_t size = hole.end - hole.start;
    if (size >= extent && (best == nullptr || size < best->end - best->start)) best = &hole;
  }
  size_t& start = best != nullptr ? best->start : top_;
  buffer.offset = std::exchange(start, start + extent);
  peak_ = std::max(peak_, top_);
}

void Workspace::vacate(Buffer& buffer) {
  if (!std::exchange(buffer.is_live, false)) return;
  Hole freed = {buffer.offset, buffer.offset + buffer.extent};
  for (size_t i = hole_count_; i-- > 0;) {
    const Hole hole = holes_[i];
    if (hole.end == freed.start) freed.start = hole.start;
    if (hole.start == freed.end) freed.end = hole.end;
    if (hole.start == hole.end || (hole.start >= freed.start && hole.end <= freed.end))
      holes_[i] = holes_[--hole_count_];
  }
  if (freed.end == top_) {
    top_ = freed.start;
  } else if (hole_count_ < kMostHoles) {
    holes_[hole_count_++] = freed;
  } else {
    for (Hole& hole : holes_) {
      if (hole.end - hole.start < freed.end - freed.start) std::swap(hole, freed);
    }
  }
}

void Workspace::commit(int position) {
  position_ = position;
  size_t kept = 0;
  for (Buffer* buffer : live_) {
    if (buffer->needed_until < position) vacate(*buffer);
    if (buffer->is_live) live_[kept++] = buffer;
  }
  live_.truncate(kept);

  // Without room, only a smaller reservation gives anything back.
  const bool is_wasteful = !kHasRoom && pages_->size() > 2 * pages_->usable() + kLeastGivenBack;
  if (peak_ > pages_->size() || (is_wasteful && committed_ == 0)) move_pages();
  pages_->grow(peak_);
  for (; committed_ < placed_.size(); ++committed_) {
    Buffer& buffer = *placed_[committed_];
    unpoison(buffer.address = pages_->data() + buffer.offset, buffer.bytes);
  }
}

// What earlier stretches have computed moves along.
void Workspace::move_pages() {
  if (committed_ == 0) pages_->release();
  const size_t used = pages_->usable();
  const size_t wanted = kHasRoom && peak_ < SIZE_MAX / 8 ? 4 * peak_ : peak_ + used / 2;
  next_pages_->release();
  next_pages_->reserve(std::max(wanted, kLeastReserved), std::max<size_t>(peak_, 1));
  next_pages_->grow(used);
  for (const Reservation* pages : {pages_, next_pages_}) unpoison(pages->data(), used);
  if (used != 0) std::memcpy(next_pages_->data(), pages_->data(), used);
  pages_->release();
  std::swap(pages_, next_pages_);
  for (Buffer* buffer : placed_) buffer->address = pages_->data() + buffer->offset;
}

Workspace::Mark Workspace::mark(Arena& memory) {
  return {memory.copy(holes()), top_, peak_, placed_.size(), position_};
}

void Workspace::rewind(const Mark& mark) {
  hole_count_ = 0;
  for (const Hole hole : mark.holes) holes_[hole_count_++] = hole;
  top_ = mark.top;
  peak_ = mark.peak;
  placed_.truncate(committed_ = mark.placed);
  live_.truncate(0);
  for (Buffer* buffer : placed_) {
    buffer->is_live = buffer->needed_until >= mark.position;
    if (buffer->is_live) live_.push(session_, buffer);
  }
}

void Workspace::settle() {
  recent_peak_ = std::max(lean_runs_ > 0 ? recent_peak_ : 0, peak_);
  lean_runs_ = pages_->usable() > 2 * peak_ + kLeastGivenBack ? lean_runs_ + 1 : 0;
  if (lean_runs_ < kMostLeanRuns) return;
  pages_->shrink(recent_peak_);
  lean_runs_ = 0;
}

}  // namespace opkiln
