#pragma once

#include "base/arena.h"
#include "base/extras.h"
#include "base/step.h"
#include "runtime/shape.h"
#include "types/stored.h"

namespace opkiln {

// The order of elements in memory. A shape always lists its axes as the model does.
enum class Layout : uint8_t {
  kPlain,         // Row-major.
  kChannelsLast,  // Axis 1 is innermost: an NCHW tensor lies as NHWC.
};

// For how long a value stays the same, from shortest to longest.
enum class Constancy : uint8_t {
  kVariable,
  kPerPlan,  // While the shapes of the model's inputs do.
  kWeight,   // For ever.
};

constexpr Constancy shorter(Constancy a, Constancy b) { return a < b ? a : b; }
constexpr Constancy longer(Constancy a, Constancy b) { return a < b ? b : a; }

// For what is computed from a value with the help of shapes.
constexpr Constancy within_plan(Constancy constancy) { return shorter(constancy, Constancy::kPerPlan); }

// Elements seen through strides, which are in bytes and may be zero or negative.
struct View {
  Handle<char> data;
  int element_size = 0;
  Shape shape;
  Shape strides;

  // `count` positions along `axis`, from `start`, `step` apart: as a further view, and in place.
  View slice(int axis, int64_t start, int64_t count, int64_t step = 1) const;
  void narrow(int axis, int64_t start, int64_t count, int64_t step = 1);
  View permuted(const Shape& order) const;

  bool operator==(const View&) const = default;

  // Whether the elements are dense, in that order.
  bool lies(Layout layout) const;

  // Repeats elements as NumPy's broadcasting does; calls `fail` if it cannot.
  View broadcast_to(const Shape& target) const;
  int64_t broadcast_stride(const Shape& target, int axis) const;  // One of the strides of that.
};

View view_of(Source<void> data, int element_size, const Shape& shape, Layout layout = Layout::kPlain);

// A value of the graph. It does not own its elements, and shows them only to a Step. An optional that holds
// something is that thing. A map has two items of shape [n]: its keys and its values.
struct Tensor {
  enum class Kind : uint8_t { kUnset, kTensor, kSequence, kEmptyOptional, kMap };

  Kind kind = Kind::kUnset;
  ElementType type = kUndefined;
  Layout layout = Layout::kPlain;
  Constancy constancy = Constancy::kVariable;
  int32_t spare = 0;       // Places after a sequence's items, of which an unset one may be taken, to append.
  Handle<void> data = {};  // Stored<type> elements, or the items, which are plain Tensors.
  Shape shape;             // Of a sequence or a map: the number of items.

  template <class T>
  Handle<T> as() const {
    return data.as<T>();
  }
  bool has_items() const {
    return built_with(Extra::kContainers) && (kind == Kind::kSequence || kind == Kind::kMap);
  }
  bool has_strings() const { return built_with(Extra::kStrings) && type == kString; }

  // Whether `data` is all that there is to it.
  bool is_flat() const {
    return (!built_with(Extra::kContainers) || kind == Kind::kTensor) && !has_strings();
  }
  std::span<Tensor> items() const;

  int rank() const { return shape.rank(); }
  int64_t count() const { return shape.count(); }
  size_t bytes() const;
  View view() const;

  // Whether it lies in memory in that order. With one channel or one pixel the two are the same.
  bool lies(Layout order) const;
};

// A tensor's elements, once they may be looked at.
class Contents {
 public:
  Contents(Step step, const Tensor& tensor) : data_(step.open(tensor.data)), type_(tensor.type) {}

  template <class T>
  const T* as() const {
    return static_cast<const T*>(data_);
  }

  ElementType type() const { return type_; }

  // One element of any numeric or bool type, by its position in memory.
  int64_t integer(int64_t index) const;
  double number(int64_t index) const;

 private:
  const void* data_;
  ElementType type_;
};

// A plain copy that shares nothing with `source`: strings and a sequence's items are copied too.
Tensor deep_copy(Step step, const Tensor& source, Arena& arena);

}  // namespace opkiln
