#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "base/enum_set.h"
#include "selection/verdict.h"

namespace opkiln {

// Up to kMaxRank integers, one for each axis: sizes, strides or a permutation. More calls `fail`.
class Shape {
 public:
  Shape() = default;
  Shape(std::span<const int64_t> values);
  Shape(std::initializer_list<int64_t> values) : Shape(std::span(values.begin(), values.size())) {}
  static Shape filled(int rank, int64_t value);

  int rank() const { return rank_; }
  int64_t& operator[](int axis) { return values_[axis]; }
  int64_t operator[](int axis) const { return values_[axis]; }
  int64_t back() const { return rank_ > 0 ? values_[rank_ - 1] : 1; }
  const int64_t* begin() const { return values_; }
  const int64_t* end() const { return values_ + rank_; }

  void push(int64_t value) { insert(rank_, value); }
  void insert(int axis, int64_t value);
  void erase(int axis);
  void move(int axis, int to);

  // The axes from `first` up to `last`, and their product, which calls `fail` if it is negative or absurd.
  Shape slice(int first, int last) const { return std::span(values_ + first, values_ + last); }
  int64_t count(int first, int last) const;
  int64_t count() const { return count(0, rank_); }

  // Resolves an axis that may count from the back; calls `fail` if it is out of range.
  int axis(int64_t axis) const;

  bool operator==(const Shape& other) const;

  struct Text {
    char chars[128];
  };
  Text text() const;  // "[2, 3]"

 private:
  int rank_ = 0;
  int64_t values_[kMaxRank] = {};
};

// Resolves a position among `size` that may count from the back; calls `fail` naming `what` otherwise.
int64_t resolve_index(int64_t index, int64_t size, const char* what = "index");

using AxisSet = EnumSet<int>;

// Resolves axes of a tensor of the given rank, which is at most 32.
AxisSet axis_set(std::span<const int64_t> axes, int rank);

// NumPy's broadcasting; calls `fail` on a mismatch.
Shape broadcast(const Shape& a, const Shape& b);

}  // namespace opkiln
