#include "runtime/tensor.h"

#include "base/failure.h"
#include "base/privileged.h"
#include "runtime/sweep.h"

namespace opkiln {
namespace {

[[noreturn]] void fail_to_broadcast(const Shape& shape, const Shape& target) {
  fail("shape %s does not broadcast to %s", shape.text().chars, target.text().chars);
}

}  // namespace

View View::slice(int axis, int64_t start, int64_t count, int64_t step) const {
  View part = *this;
  part.narrow(axis, start, count, step);
  return part;
}

void View::narrow(int axis, int64_t start, int64_t count, int64_t step) {
  if (count > 0) data += start * strides[axis];
  shape[axis] = count;
  if (count > 1) strides[axis] *= step;
}

View View::permuted(const Shape& order) const {
  View result = *this;
  for (int axis = 0; axis < order.rank(); ++axis) {
    result.shape[axis] = shape[static_cast<int>(order[axis])];
    result.strides[axis] = strides[static_cast<int>(order[axis])];
  }
  return result;
}

bool View::lies(Layout layout) const {
  const View dense = view_of(data, element_size, shape, layout);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != dense.strides[axis]) return false;
  }
  return true;
}

int64_t View::broadcast_stride(const Shape& target, int axis) const {
  const int own = axis - target.rank() + shape.rank();
  if (own < 0 || (own <= axis && shape[own] == 1)) return 0;
  if (own > axis || shape[own] != target[axis]) fail_to_broadcast(shape, target);
  return strides[own];
}

View View::broadcast_to(const Shape& target) const {
  if (shape.rank() > target.rank()) fail_to_broadcast(shape, target);
  View result = {data, element_size, target, target};
  for (int axis = 0; axis < target.rank(); ++axis) result.strides[axis] = broadcast_stride(target, axis);
  return result;
}

View view_of(Source<void> data, int element_size, const Shape& shape, Layout layout) {
  View view = {Privileged::writable(data), element_size, shape, shape};
  const bool channels_last = layout == Layout::kChannelsLast && shape.rank() > 2;
  int64_t stride = channels_last ? element_size * shape[1] : element_size;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (channels_last && axis == 1) {
      view.strides[axis] = element_size;
    } else {
      view.strides[axis] = stride;
      stride *= shape[axis];
    }
  }
  return view;
}

// The items are shapes and handles, not contents.
std::span<Tensor> Tensor::items() const {
  return {Privileged::open(as<Tensor>()), static_cast<size_t>(shape[0])};
}

size_t Tensor::bytes() const {
  size_t bytes = 0;
  const size_t element_size = has_items() ? sizeof(Tensor) : stored_size(type);
  require(!__builtin_mul_overflow(count(), element_size, &bytes), "a size overflows");
  return bytes;
}

View Tensor::view() const { return view_of(data, stored_size(type), shape, layout); }

bool Tensor::lies(Layout order) const {
  return layout == order || rank() < 3 || shape[1] == 1 || shape.count(2, rank()) == 1;
}

int64_t Contents::integer(int64_t index) const {
  switch (stored_as(type_)) {
    case kInt64:
    case kUint64: return as<int64_t>()[index];
    case kInt32: return as<int32_t>()[index];
    case kUint32: return as<uint32_t>()[index];
    case kInt16: return as<int16_t>()[index];
    case kUint16: return as<uint16_t>()[index];
    case kInt8: return as<int8_t>()[index];
    case kUint8:
    case kBool: return as<uint8_t>()[index];
    case kFloat:
    case kDouble: {
      const double value = number(index);
      require(value > -0x1p63 && value < 0x1p63, "a number is too large for an integer");
      return static_cast<int64_t>(value);
    }
    default: fail("a number is needed, not %s", name_of(type_));
  }
}

double Contents::number(int64_t index) const {
  switch (stored_as(type_)) {
    case kFloat: return as<float>()[index];
    case kDouble: return as<double>()[index];
    case kUint64: return static_cast<double>(as<uint64_t>()[index]);
    default: return static_cast<double>(integer(index));
  }
}

Tensor deep_copy(Step step, const Tensor& source, Arena& arena) {
  Tensor copy = {.kind = source.kind, .type = source.type, .shape = source.shape};
  if (built_with(Extra::kContainers) && source.kind == Tensor::Kind::kEmptyOptional) return copy;
  copy.data = arena.allocate_uninitialized(source.bytes(), 1);
  if (source.has_items()) {
    for (size_t i = 0; i < source.items().size(); ++i)
      copy.items()[i] = deep_copy(step, source.items()[i], arena);
    return copy;
  }
  Sweep::copy(copy.view(), source.view()).run(step);
  if (source.has_strings()) {
    for (std::string_view& text : std::span(step.open(copy.as<std::string_view>()), copy.count()))
      text = arena.copy(text);
  }
  return copy;
}

}  // namespace opkiln
