#include "ops/common/pooling.h"

#include "base/failure.h"

namespace opkiln {

Tensor images_input(Context& context, bool nhwc) {
  Tensor x = context.input(0, nhwc ? Layout::kPlain : Layout::kChannelsLast);
  require(x.rank() > 2, "the input needs a spatial axis");
  if (nhwc) {
    const int64_t channels = x.shape.back();
    x.shape.erase(x.rank() - 1);
    x.shape.insert(1, channels);
    x.layout = Layout::kChannelsLast;
  }
  return x;
}

void* images_output(Context& context, ElementType type, Shape shape, bool nhwc) {
  if (!nhwc) return context.output(0, type, shape, Layout::kChannelsLast).data;
  const int64_t channels = shape[1];
  shape.erase(1);
  shape.push(channels);
  return context.output(0, type, shape).data;
}

Pooling::Pooling(const Context& context, const Shape& input)
    : window(sliding_window(context, input, context.list<int64_t>("kernel_shape"))),
      batch(input[0]),
      channels(input[1]) {}

Pooling::Divisors Pooling::divisors(Context& context) const {
  Divisors divisors{};
  for (int i = 0; i < kMaxSpatialAxes; ++i) {
    WindowAxis axis = window.axes[i];
    if (context.flag("count_include_pad")) {
      axis.input += axis.pad_before + axis.pad_after;
      axis.pad_before = 0;
    }
    auto* counts = context.scratch<float>(axis.output);
    for (int64_t position = 0; position < axis.output; ++position) {
      const WindowAxis::Taps taps = axis.taps_inside(position);
      counts[position] = static_cast<float>(taps.last > taps.first ? taps.last - taps.first : 1);
    }
    divisors.along[i] = counts;
  }
  return divisors;
}

Pooling::Lines Pooling::lines_under(int64_t line) const {
  const auto& [depth, height, width] = window.axes;
  const int64_t plane = line / height.output % depth.output, row = line % height.output;
  const WindowAxis::Taps planes = depth.taps_inside(plane), rows = height.taps_inside(row);
  const int64_t image = line / height.output / depth.output;
  const int64_t first_plane = image * depth.input + depth.origin(plane) + planes.first * depth.dilation;
  const int64_t first_row = first_plane * height.input + height.origin(row) + rows.first * height.dilation;
  const int64_t length = width.input * channels;
  return {plane,
          row,
          first_row * length,
          planes.last - planes.first,
          depth.dilation * height.input * length,
          rows.last - rows.first,
          height.dilation * length};
}

}  // namespace opkiln
