// MaxPool, AveragePool and MaxUnpool. Maxima pass over NaN.
#include <utility>

#include "base/vectorize.h"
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

// A pool's input and output. A few channels that lie in planes stay so, each as an image of its own.
struct Images {
  Images(Context& context, bool nhwc)
      : layout(!nhwc && has_few_planes(context.inputs.tensor(0)) ? Layout::kPlain : Layout::kChannelsLast),
        x(layout == Layout::kPlain ? context.inputs.tensor(0) : images_input(context, nhwc)),
        pooling(context, x.shape),
        y(layout == Layout::kPlain ? context.outputs.make(0, x.type, pooling.output_shape())
                                   : images_output(context, x.type, pooling.output_shape(), nhwc)) {
    if (layout == Layout::kPlain) pooling.batch *= std::exchange(pooling.channels, 1);
  }

  static bool has_few_planes(const Tensor& x) {
    return x.rank() > 2 && x.shape[1] <= 4 && x.lies(Layout::kPlain);
  }

  Layout layout;
  Tensor x;
  Pooling pooling;
  const Tensor& y;
};

// Sets output 1 to the first place in each window that holds its maximum, or to -1. That is the last one
// found.
template <class T>
void locate_maxima(Context& context, const Images& images) {
  const auto output = context.outputs.make(1, kInt64, images.y.shape, images.layout).as<int64_t>();
  const bool column_major = context.attributes.flag("storage_order");
  const Pooling& pooling = images.pooling;
  const auto locate = [=, input = images.x.as<T>(), greatest = images.y.as<T>()](
                          Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
    const auto [depth, height, width] = pooling.window.axes;
    const int64_t channels = pooling.channels, pixels = pooling.window.input_pixels();
    for (int64_t pixel = first; pixel < last; ++pixel) {
      const int64_t line = pixel / width.output, image = line / height.output / depth.output;
      const int64_t column = pixel % width.output, row = line % height.output;
      const int64_t plane = line / height.output % depth.output;
      const auto planes = depth.taps_inside(plane), rows = height.taps_inside(row);
      const auto columns = width.taps_inside(column);
      const T* maxima = step.open(greatest) + pixel * channels;
      int64_t* places = step.open(output) + pixel * channels;
      vectorized(channels, [=](int64_t c) { places[c] = -1; });
      for (int64_t i = planes.last; i-- > planes.first;) {
        for (int64_t j = rows.last; j-- > rows.first;) {
          for (int64_t k = columns.last; k-- > columns.first;) {
            const int64_t d = depth.origin(plane) + i * depth.dilation;
            const int64_t h = height.origin(row) + j * height.dilation;
            const int64_t w = width.origin(column) + k * width.dilation;
            const int64_t source = (d * height.input + h) * width.input + w;
            const int64_t place = column_major ? (w * height.input + h) * depth.input + d : source;
            const T* x = step.open(input) + (image * pixels + source) * channels;
            vectorized(channels,
                       [=](int64_t c) { places[c] += (place - places[c]) & -int64_t{x[c] == maxima[c]}; });
          }
        }
      }
      for (int64_t c = 0; c < channels; ++c) places[c] += places[c] < 0 ? 0 : (image * channels + c) * pixels;
    }
  };
  context.steps.run_parallel(pooling.batch * pooling.window.output_pixels(), 8 * pooling.channels + 32,
                             locate);
}

template <const Declaration& kKernel, bool kNhwc>
void max_pool(Context& context) {
  const Images images(context, kNhwc);
  dispatch<enabled(kKernel)>(images.x.type, [&]<class T>() {
    const MaxPoolWork work = MaxPoolWork::of<T>(images.pooling, images.x.data, images.y);
    if (kNhwc || !context.outputs.has(1)) return context.steps.describe(work);
    MaxPoolWork::record(context, work);
    locate_maxima<T>(context, images);
  });
}

void average(Context& context) {
  const Images images(context, false);
  dispatch<enabled(kAveragePool)>(images.x.type, [&]<class T>() {
    images.pooling.record_apart(context, images.x.data, images.y.data, sizeof(T),
                                [&](const Pooling& part, Source<void> x, Handle<void> y) {
                                  average_pool(context, part, x.as<const T>(), y.as<T>());
                                });
  });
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
      const T* next = step.open(from);
      T* to = step.open(y.data.as<T>());
      for (const uint64_t size = limit; const int64_t place : std::span(step.open(places), count)) {
        if (static_cast<uint64_t>(place) >= size) fail("an index is out of range");
        to[place] = *next++;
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
