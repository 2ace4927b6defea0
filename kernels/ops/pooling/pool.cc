// MaxPool, AveragePool and MaxUnpool. Maxima pass over NaN.
#include "ops/kernel.h"
#include "ops/pooling/pooling.h"

namespace opkiln {
namespace {

void limit_unpooling(Verdict& verdict) {
  limit_window(verdict);
  if (!verdict.has_input(2)) return;
  verdict.limit(verdict.input(2).count, 2 + kMaxSpatialAxes, "more than 3 spatial axes");
  verdict.needs_revision(1, "indexes that count in output_shape");
}

constexpr Declaration kMaxPool{.id = "MaxPool",
                               .signature = "X -> Y indices:int64",
                               .attributes = {kWindowAttributes, "ceil_mode:flag storage_order:flag"},
                               .arguments = {input(0, kFloats).since(12, kBytes)},
                               .classify = limit_window};
constexpr Declaration kMsNhwcMaxPool{.id = "MsNhwcMaxPool",
                                     .attributes = {kWindowAttributes, "ceil_mode:flag storage_order:flag"},
                                     .arguments = {input(0, kBytes)},
                                     .classify = limit_window};
constexpr Declaration kAveragePool{.id = "AveragePool",
                                   .attributes = {kWindowAttributes, "ceil_mode:flag count_include_pad:flag"},
                                   .arguments = {input(0, kFloats)},
                                   .classify = limit_window};
constexpr Declaration kMaxUnpool{.id = "MaxUnpool",
                                 .since = 9,
                                 .signature = "X I:int64 output_shape?:int64 -> output",
                                 .attributes = {"kernel_shape!:ints pads:ints strides:ints"},
                                 .arguments = {input(0, kFloats)},
                                 .classify = limit_unpooling};

// Sets output 1 to the first place in each window that holds its maximum, or to -1.
template <class T>
void locate_maxima(Context& context, const Pooling& pooling, Source<T> input, Source<T> greatest) {
  const auto output =
      context.outputs.make(1, kInt64, pooling.output_shape(), Layout::kChannelsLast).as<int64_t>();
  const bool column_major = context.attributes.flag("storage_order");
  const auto locate = [=](Step step, int64_t first, int64_t last) {
    const T *x = step.open(input), *maxima = step.open(greatest);
    const auto& [depth, height, width] = pooling.window.axes;
    const int64_t channels = pooling.channels, pixels = pooling.window.input_pixels();
    for (int64_t pixel = first; pixel < last; ++pixel) {
      const int64_t line = pixel / width.output, image = line / height.output / depth.output;
      const int64_t column = pixel % width.output, row = line % height.output;
      const int64_t plane = line / height.output % depth.output;
      const auto planes = depth.taps_inside(plane), rows = height.taps_inside(row);
      const auto columns = width.taps_inside(column);
      int64_t* places = step.open(output) + pixel * channels;
      for (int64_t c = 0; c < channels; ++c) places[c] = -1;
      for (int64_t i = planes.first; i < planes.last; ++i) {
        for (int64_t j = rows.first; j < rows.last; ++j) {
          for (int64_t k = columns.first; k < columns.last; ++k) {
            const int64_t d = depth.origin(plane) + i * depth.dilation;
            const int64_t h = height.origin(row) + j * height.dilation;
            const int64_t w = width.origin(column) + k * width.dilation;
            const int64_t source = (d * height.input + h) * width.input + w;
            const int64_t place = column_major ? (w * height.input + h) * depth.input + d : source;
            for (int64_t c = 0; c < channels; ++c) {
              if (places[c] < 0 &&
                  x[(image * pixels + source) * channels + c] == maxima[pixel * channels + c]) {
                places[c] = (image * channels + c) * pixels + place;
              }
            }
          }
        }
      }
    }
  };
  context.steps.run_parallel(pooling.batch * pooling.window.output_pixels(), 32 * pooling.channels + 1,
                             locate);
}

template <const Declaration& kKernel, bool kNhwc>
void max_pool(Context& context) {
  const Tensor x = images_input(context, kNhwc);
  const Pooling pooling(context, x.shape);
  const Tensor& y = images_output(context, x.type, pooling.output_shape(), kNhwc);
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() {
    const MaxPoolWork work = MaxPoolWork::of<T>(pooling, x.data, y);
    if (kNhwc || !context.outputs.has(1)) return context.steps.describe(work);
    MaxPoolWork::record(context, work);
    locate_maxima<T>(context, pooling, x.as<T>(), y.as<T>());
  });
}

void average(Context& context) {
  const Tensor x = images_input(context, false);
  const Pooling pooling(context, x.shape);
  const Tensor& y = images_output(context, x.type, pooling.output_shape(), false);
  dispatch<enabled(kAveragePool)>(x.type,
                                  [&]<class T>() { average_pool(context, pooling, x.as<T>(), y.as<T>()); });
}

// The indexes count in the output's shape, as in ONNX Runtime and from ONNX 1.24 on.
void max_unpool(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const Tensor& indexes = context.inputs.plain(1, kInt64);
  require(indexes.shape == x.shape, "the indexes must have the input's shape");
  Window window =
      window_attributes(context.attributes, x.shape, context.attributes.list<int64_t>("kernel_shape"));
  for (WindowAxis& axis : window.axes)
    axis.output = axis.origin(axis.input - 1) + axis.kernel - axis.pad_after;
  const Shape natural = window.output_shape(x.shape[0], x.shape[1]);
  const Shape shape = context.inputs.has(2) ? Shape(context.parameters.integers(2)) : natural;
  require(shape.rank() == natural.rank(), "output_shape must have the input's rank");
  for (int axis = 0; axis < shape.rank(); ++axis)
    require(shape[axis] >= natural[axis], "output_shape is too small");
  const View y = context.outputs.make(0, x.type, shape).view();
  context.steps.clear(y);
  dispatch<enabled(kMaxUnpool)>(x.type, [&]<class T>() {
    context.steps.run([=, from = x.as<T>(), places = indexes.as<int64_t>(), count = x.count(),
                       limit = shape.count()](Step step) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t place = step.open(places)[i];
        require(place >= 0 && place < limit, "an index is out of range");
        step.open(y.data.as<T>())[place] = step.open(from)[i];
      }
    });
  });
}

}  // namespace

OPKILN_KERNEL(MaxPool, max_pool<kMaxPool, false>);
OPKILN_KERNEL(MsNhwcMaxPool, max_pool<kMsNhwcMaxPool, true>);
OPKILN_KERNEL(AveragePool, average);
OPKILN_KERNEL(MaxUnpool, max_unpool);

}  // namespace opkiln
