#pragma once

#include "runtime/tensor.h"

namespace opkiln {

// A tensor's memory as three axes: the one that a kernel works along, and all that lie outside and inside it.
struct AlongAxis {
  int64_t outer, size, inner;
};

inline AlongAxis along_axis(const Shape& shape, Layout layout, int axis) {
  const int64_t inner = view_of(nullptr, 1, shape, layout).strides[axis];
  const int64_t count = shape.count();
  return {count == 0 ? 0 : count / (shape[axis] * inner), shape[axis], inner};
}

// Before opset 13, Softmax and its kin worked along all the axes from `axis` on.
inline AlongAxis from_axis(const Shape& shape, int axis) {
  return {shape.count() == 0 ? 0 : shape.count(0, axis), shape.count(axis, shape.rank()), 1};
}

}  // namespace opkiln
