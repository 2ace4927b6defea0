#include "ops/convolution/window.h"

#include <algorithm>

#include "base/failure.h"

namespace opkiln {
namespace {

// Keeps every product of two of them, and sums of a few of those, within 64 bits.
constexpr int64_t kMaxExtent = int64_t{1} << 30;

constexpr Window kPoint;

int64_t checked(const char* what, int64_t value, int64_t least) {
  if (value < least || value > kMaxExtent) fail("%s is out of range", what);
  return value;
}

int64_t entry(const model::Attributes& attributes, const char* name, size_t count, size_t index,
              int64_t least) {
  const std::span<const int64_t> values = attributes.list<int64_t>(name);
  if (values.empty()) return least;
  if (values.size() != count) fail("%s must have %zu entries", name, count);
  return checked(name, values[index], least);
}

}  // namespace

Shape Window::output_shape(int64_t batch, int64_t channels) const {
  Shape shape = {batch, channels};
  for (int axis = kMaxSpatialAxes - rank; axis < kMaxSpatialAxes; ++axis) shape.push(axes[axis].output);
  return shape;
}

Window window_attributes(const model::Attributes& attributes, const Shape& input, const Shape& kernel) {
  Window window = kPoint;
  window.rank = input.rank() - 2;
  require(window.rank >= 1 && window.rank <= kMaxSpatialAxes, "the input must have 1 to 3 spatial axes");
  require(kernel.rank() == window.rank, "the kernel's rank does not match the input's");
  require(kernel.count() > 0, "the kernel is empty");
  const size_t rank = window.rank;
  for (int i = 0; i < window.rank; ++i) {
    WindowAxis& axis = window.spatial(i);
    axis.input = checked("the input's size", input[i + 2], 0);
    axis.kernel = checked("the kernel's size", kernel[i], 1);
    axis.stride = entry(attributes, "strides", rank, i, 1);
    axis.dilation = entry(attributes, "dilations", rank, i, 1);
    if (auto_pad_of(attributes) != AutoPad::kExplicit) continue;
    axis.pad_before = entry(attributes, "pads", 2 * rank, i, 0);
    axis.pad_after = entry(attributes, "pads", 2 * rank, rank + i, 0);
  }
  return window;
}

Window sliding_window(const model::Attributes& attributes, const Shape& input, const Shape& kernel) {
  Window window = window_attributes(attributes, input, kernel);
  const AutoPad auto_pad = auto_pad_of(attributes);
  for (WindowAxis& axis : window.axes) {
    if (auto_pad == AutoPad::kSameUpper || auto_pad == AutoPad::kSameLower) {
      axis.output = (axis.input + axis.stride - 1) / axis.stride;
      const int64_t padding =
          std::max<int64_t>((axis.output - 1) * axis.stride + axis.span() - axis.input, 0);
      axis.pad_before = (padding + (auto_pad == AutoPad::kSameLower)) / 2;
      axis.pad_after = padding - axis.pad_before;
      continue;
    }
    const bool ceil = attributes.flag("ceil_mode");
    const int64_t room =
        axis.input + axis.pad_before + axis.pad_after - axis.span() + (ceil ? axis.stride - 1 : 0);
    require(room >= 0, "the window is larger than the padded input");
    axis.output = room / axis.stride + 1;
    // Rounding up adds no window that starts beyond the input.
    if (ceil && axis.origin(axis.output - 1) >= axis.input) --axis.output;
  }
  return window;
}

}  // namespace opkiln
