// The memory that a plan's buffers share: one range of addresses, which moves if it has to grow.
#pragma once

#include "runtime/buffer.h"

namespace opkiln {

class Workspace {
  struct Hole {
    size_t start, end;
  };

 public:
  struct Mark {
    std::span<Hole> holes;
    size_t top, peak, placed;
    int position;
  };

  explicit Workspace(Arena& session)
      : session_(session), pages_(&session.reservation()), next_pages_(&session.reservation()) {}

  // Gives a buffer the place of its donor, or else the smallest hole that fits; and takes that back.
  void place(Buffer& buffer);
  void vacate(Buffer& buffer);

  // At the end of a stretch: vacates what no node from `position` on needs, and gives all their addresses.
  void commit(int position);

  Mark mark(Arena& memory);
  void rewind(const Mark& mark);

  // After a run: gives back what the last few runs have not needed.
  void settle();
  void release() { pages_->release(); }

  size_t peak() const { return peak_; }
  const Reservation& pages() const { return *pages_; }

 private:
  // Networks leave a handful. Beyond this, the smallest are not used again.
  static constexpr size_t kMostHoles = 64;

  std::span<Hole> holes() { return {holes_, hole_count_}; }
  void move_pages();

  Arena& session_;
  Reservation *pages_, *next_pages_;
  List<Buffer*> placed_, live_;
  size_t committed_ = 0;  // Of those placed.
  size_t top_ = 0;        // All from here on is free.
  size_t peak_ = 0, recent_peak_ = 0;
  int position_ = 0, lean_runs_ = 0;
  size_t hole_count_ = 0;
  Hole holes_[kMostHoles];
};

}  // namespace opkiln
