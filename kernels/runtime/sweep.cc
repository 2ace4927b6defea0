#include "runtime/sweep.h"

#include <bit>
#include <cstdlib>
#include <utility>

#include "base/failure.h"
#include "simd/copy.h"

namespace opkiln {
namespace {

// The parameters are the size of an element.
void copy_plane(const Plane& plane) {
  const auto& [to, from] = std::pair(plane.operands[0], plane.operands[1]);
  simd::copy_matrix(*static_cast<const uint8_t*>(plane.parameters), plane.rows, plane.columns,
                    {to.data, to.row_step, to.column_step}, {from.data, from.row_step, from.column_step});
}

}  // namespace

Sweep::Sweep(const Shape& shape, std::span<const View> operands, PlaneFunction function,
             const void* parameters)
    : function_(function), elements_(shape.count()) {
  plane_.parameters = parameters;
  for (size_t i = 0; i < operands.size(); ++i) {
    require(shape.rank() > 0 || operands[i].shape.rank() == 0, "only a scalar broadcasts to a scalar");
    data_[i] = operands[i].data;
  }
  // The loops follow the memory order of the result, or in a reduction that of the input.
  const int leader = operands[0].shape == shape ? 0 : 1;
  for (int i = shape.rank() - 1; i >= 0; --i) {
    Axis axis = {shape[i], {}};
    for (size_t j = 0; j < operands.size(); ++j) axis.steps[j] = operands[j].broadcast_stride(shape, i);
    if (axis.size != 1) insert(axis, leader);
  }
  if (outermost_ < 0) axes_[++outermost_].size = 1;
  merge();

  // In a transposition, the axis along which the input is dense belongs in the plane, unless it is
  // so short that planes would be tiny.
  for (int i = 2; i <= outermost_ && leader == 0; ++i) {
    if (axes_[i].steps[1] == operands[1].element_size && axes_[0].steps[1] != 0 && axes_[i].size > 2)
      std::swap(axes_[1], axes_[i]);
  }
  // It goes innermost if the other is as short as an image's channels.
  if (leader == 0 && axes_[0].size < 4 && outermost_ > 0 && axes_[1].size > axes_[0].size &&
      axes_[1].steps[1] == operands[1].element_size && axes_[0].steps[1] != 0) {
    std::swap(axes_[0], axes_[1]);
  }
  plane_.columns = axes_[0].size;
  plane_.rows = outermost_ > 0 ? axes_[1].size : 1;
  for (int i = 0; i < kMaxOperands; ++i) {
    plane_.operands[i].column_step = axes_[0].steps[i];
    plane_.operands[i].row_step = axes_[1].steps[i];
  }
}

Sweep Sweep::copy(const View& to, const View& from) {
  require(to.element_size == from.element_size, "the inputs differ in type");
  const View operands[] = {to, from};
  static constexpr uint8_t kSizes[] = {1, 2, 4, 8, 16};
  return {to.shape, operands, copy_plane,
          &kSizes[std::countr_zero(static_cast<unsigned>(to.element_size | 16))]};
}

void Sweep::insert(const Axis& axis, int leader) {
  int place = ++outermost_;
  for (; place > 0 && std::abs(axes_[place - 1].steps[leader]) > std::abs(axis.steps[leader]); --place) {
    axes_[place] = axes_[place - 1];
  }
  axes_[place] = axis;
}

// Joins neighbouring axes that every operand steps through as one.
void Sweep::merge() {
  int last = 0;
  for (int i = 1; i <= outermost_; ++i) {
    bool continues = true;
    for (int operand = 0; operand < kMaxOperands; ++operand) {
      continues &= axes_[i].steps[operand] == axes_[last].steps[operand] * axes_[last].size;
    }
    if (continues) {
      axes_[last].size *= axes_[i].size;
    } else {
      axes_[++last] = axes_[i];
    }
  }
  outermost_ = last;
}

void Sweep::run(Step step, int64_t first, int64_t last) const {
  if (elements_ == 0) return;
  Plane plane = plane_;
  for (int i = 0; i < kMaxOperands; ++i)
    plane.operands[i].data = step.open(data_[i] + first * axes_[outermost_].steps[i]);
  if (outermost_ == 0) plane.columns = last - first;
  if (outermost_ == 1) plane.rows = last - first;
  descend(outermost_, plane, last - first);
}

void Sweep::descend(int axis, Plane plane, int64_t size) const {
  if (axis < 2) return function_(plane);
  for (int64_t position = 0; position < size; ++position) {
    if (axis == 2) {
      function_(plane);
    } else {
      descend(axis - 1, plane, axes_[axis - 1].size);
    }
    for (int i = 0; i < kMaxOperands; ++i) plane.operands[i].data += axes_[axis].steps[i];
  }
}

}  // namespace opkiln
