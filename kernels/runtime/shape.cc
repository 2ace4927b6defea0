#include "runtime/shape.h"

#include <cstdio>

#include "base/failure.h"

namespace opkiln {
namespace {

// As much as memory holds or more, yet small enough that sizes and strides in bytes cannot overflow.
constexpr int64_t kMaxElements = int64_t{1} << (sizeof(size_t) == 8 ? 48 : 28);

}  // namespace

Shape::Shape(std::span<const int64_t> values) {
  for (int64_t value : values) push(value);
}

Shape Shape::filled(int rank, int64_t value) {
  Shape shape;
  while (shape.rank_ < rank) shape.push(value);
  return shape;
}

void Shape::insert(int axis, int64_t value) {
  if (rank_ == kMaxRank) fail("tensors have at most %d axes", kMaxRank);
  for (int i = rank_++; i > axis; --i) values_[i] = values_[i - 1];
  values_[axis] = value;
}

void Shape::erase(int axis) {
  --rank_;
  for (int i = axis; i < rank_; ++i) values_[i] = values_[i + 1];
}

void Shape::move(int axis, int to) {
  const int64_t value = values_[axis];
  erase(axis);
  insert(to, value);
}

int64_t Shape::count(int first, int last) const {
  int64_t product = 1;
  bool empty = false;
  for (int i = first; i < last; ++i) {
    if (values_[i] == 0) {
      empty = true;
    } else if (values_[i] < 0 || __builtin_mul_overflow(product, values_[i], &product) ||
               product > kMaxElements) {
      fail("the size of shape %s is negative or overflows", text().chars);
    }
  }
  return empty ? 0 : product;
}

int Shape::axis(int64_t axis) const { return static_cast<int>(resolve_index(axis, rank_, "axis")); }

bool Shape::operator==(const Shape& other) const {
  bool equal = rank_ == other.rank_;
  for (int i = 0; equal && i < rank_; ++i) equal = values_[i] == other.values_[i];
  return equal;
}

Shape::Text Shape::text() const {
  Text text = {"[]"};
  size_t used = 1;
  for (int i = 0; i < rank_ && used < sizeof text.chars; ++i) {
    used += std::snprintf(text.chars + used, sizeof text.chars - used, i + 1 < rank_ ? "%lld, " : "%lld]",
                          static_cast<long long>(values_[i]));
  }
  return text;
}

int64_t resolve_index(int64_t index, int64_t size, const char* what) {
  if (index < -size || index >= size) {
    fail("%s %lld is out of range for %lld", what, static_cast<long long>(index),
         static_cast<long long>(size));
  }
  return index < 0 ? index + size : index;
}

AxisSet axis_set(std::span<const int64_t> axes, int rank) {
  AxisSet set;
  for (int64_t axis : axes) set |= static_cast<int>(resolve_index(axis, rank, "axis"));
  return set;
}

Shape broadcast(const Shape& a, const Shape& b) {
  const Shape& shorter = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  for (int i = 0; i < shorter.rank(); ++i) {
    int64_t& size = result[result.rank() - shorter.rank() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != 1 && shorter[i] != size) {
      fail("shapes %s and %s do not broadcast", a.text().chars, b.text().chars);
    }
  }
  return result;
}

}  // namespace opkiln
