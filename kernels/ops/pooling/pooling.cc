#include "ops/pooling/pooling.h"

#include "base/failure.h"

namespace opkiln {

Tensor images_input(Context& context, bool nhwc) {
  Tensor x = context.inputs.laid_out(0, nhwc ? Layout::kPlain : Layout::kChannelsLast);
  require(x.rank() > 2, "the input needs a spatial axis");
  if (nhwc) {
    x.shape.move(x.rank() - 1, 1);
    x.layout = Layout::kChannelsLast;
  }
  return x;
}

const Tensor& images_output(Context& context, ElementType type, Shape shape, bool nhwc) {
  if (!nhwc) return context.outputs.make(0, type, shape, Layout::kChannelsLast);
  shape.move(1, shape.rank() - 1);
  return context.outputs.make(0, type, shape);
}

Pooling::Pooling(const Context& context, const Shape& input)
    : window(sliding_window(context.attributes, input, context.attributes.list<int64_t>("kernel_shape"))),
      batch(input[0]),
      channels(input[1]) {}

int64_t Pooling::line_cost(int lanes) const {
  return window.axes[2].output * (lanes::kLesser(window.taps(), int64_t{1024}) * (channels / lanes + 1) + 8);
}

Pooling::Divisors Pooling::divisors(Context& context) const {
  Divisors divisors{};
  for (int i = 0; i < kMaxSpatialAxes; ++i) {
    WindowAxis axis = window.axes[i];
    if (context.attributes.flag("count_include_pad")) {
      axis.input += axis.pad_before + axis.pad_after;
      axis.pad_before = 0;
    }
    auto* counts = context.memory.table<float>(axis.output);
    for (int64_t position = 0; position < axis.output; ++position) {
      const WindowAxis::Taps taps = axis.taps_inside(position);
      counts[position] = static_cast<float>(taps.last > taps.first ? taps.last - taps.first : 1);
    }
    divisors.along[i] = counts;
  }
  return divisors;
}

void Pooling::record_apart(Context& context, Source<void> x, Handle<void> y, int element_size,
                           Record record) const {
  const auto& [depth, height, width] = window.axes;
  const int64_t rows = depth.kernel * height.kernel;
  const bool overlaps_much = width.stride < width.kernel && rows * width.kernel > 2 * (rows + width.kernel);
  // A whole line fills vectors, where a pixel of a few channels does not.
  const bool is_narrow = rows > 1 && 4 * channels * element_size <= lanes::kVectorBytes;
  if (!overlaps_much && !is_narrow) return record(*this, x, y);
  Pooling down = *this, along = *this;
  down.window.axes[2] = {};
  down.channels *= width.input;
  for (const int axis : {0, 1})
    along.window.axes[axis] = {.input = window.axes[axis].output, .output = window.axes[axis].output};
  const Handle<void> between =
      context.memory.temporary(Shape{line_count(), width.input, channels}.count(), element_size);
  record(down, x, between);
  record(along, between, y);
}

void Pooling::describe(int64_t index, int64_t spill, Line& line) const {
  const auto& [depth, height, width] = window.axes;
  line.depth = index / height.output % depth.output;
  line.row = index % height.output;
  const WindowAxis::Taps planes = depth.taps_inside(line.depth), rows = height.taps_inside(line.row);
  const int64_t image = index / height.output / depth.output;
  const int64_t first_plane = image * depth.input + depth.origin(line.depth) + planes.first * depth.dilation;
  const int64_t first_row =
      first_plane * height.input + height.origin(line.row) + rows.first * height.dilation;
  const int64_t length = width.input * channels;
  line.start = first_row * length;
  line.planes = planes.last - planes.first;
  line.plane_step = depth.dilation * height.input * length;
  line.rows = rows.last - rows.first;
  line.row_step = height.dilation * length;

  line.first_inner = line.last_inner = (width.pad_before + width.stride - 1) / width.stride;
  line.taps = 0;
  const int64_t room = width.input + width.pad_before - width.span() - spill;
  if (room < 0 || window.taps() > kMaxListedTaps) return;
  const int64_t end = lanes::kLesser(room / width.stride + 1, width.output - spill);
  if (end > line.first_inner) line.last_inner += (end - line.first_inner) / 4 * 4;
  for (int64_t plane = 0; plane < line.planes; ++plane) {
    for (int64_t row = 0; row < line.rows; ++row) {
      for (int64_t tap = 0; tap < width.kernel; ++tap) {
        line.offsets[line.taps++] = line.start + plane * line.plane_step + row * line.row_step +
                                    (tap * width.dilation - width.pad_before) * channels;
      }
    }
  }
}

void MaxPoolWork::record(Context& context, const Description& self) {
  const auto& work = static_cast<const MaxPoolWork&>(self);
  const int size = stored_size(work.result->type);
  work.pooling.record_apart(
      context, work.input, work.result->data, size, [&](const Pooling& part, Source<void> x, Handle<void> y) {
        context.steps.run_parallel(part.line_count(), part.line_cost(lanes::kVectorBytes / size),
                                   [=, pool = work.pool_lines](Step step, int64_t first, int64_t last) {
                                     pool(part, step.open(x), step.open(y), first, last);
                                   });
      });
}

}  // namespace opkiln
