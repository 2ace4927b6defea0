#include "ops/convolution/window.h"
#include "ops/kernel.h"
#include "ops/shared/lanes.h"

namespace opkiln {
namespace {

void limit_axes(Verdict& verdict) {
  verdict.limit(verdict.input(1).count, kMaxSpatialAxes, "more than 3 spatial axes");
}

constexpr Declaration kCol2Im{.id = "Col2Im",
                              .since = 18,
                              .signature = "input image_shape block_shape -> output",
                              .attributes = {"dilations:ints pads:ints strides:ints"},
                              .arguments = {input(0, kNumbers)},
                              .classify = limit_axes};

// Adds one channel's columns to its image.
template <class T>
[[gnu::flatten]] void add_columns(const Window& window, const T* x, T* y) {
  const auto [depth, height, width] = window.axes;
  // For one tap, the blocks of a line lie as the taps of a window would.
  const WindowAxis blocks = {.input = width.input,
                             .kernel = width.output,
                             .stride = width.dilation,
                             .dilation = width.stride,
                             .pad_before = width.pad_before};
  for (int64_t plane = 0; plane < depth.kernel; ++plane) {
    for (int64_t row = 0; row < height.kernel; ++row) {
      for (int64_t column = 0; column < width.kernel; ++column) {
        const auto [first, last] = blocks.taps_inside(column);
        const int64_t left = blocks.origin(column) + first * width.stride, count = last - first;
        for (int64_t z = 0; z < depth.output; ++z) {
          for (int64_t line = 0; line < height.output; ++line, x += width.output) {
            const int64_t d = depth.origin(z) + plane * depth.dilation,
                          h = height.origin(line) + row * height.dilation;
            if (d < 0 || d >= depth.input || h < 0 || h >= height.input || count == 0) continue;
            T* to = y + (d * height.input + h) * width.input + left;
            const T* from = x + first;
            if (width.stride == 1) {
              lanes::each<T>(0, count, [=](auto at) { at.store(to, at.load(to) + at.load(from)); });
            } else {
              for (int64_t i = 0; i < count; ++i) to[i * width.stride] += from[i];
            }
          }
        }
      }
    }
  }
}

void col2im(Context& context) {
  Shape shape = context.parameters.integers(1);
  const Shape block = context.parameters.integers(2);
  const Tensor& x = context.inputs.plain(0);
  require(x.rank() == 3 && block.count() > 0 && x.shape[1] % block.count() == 0,
          "the input must be [batch, channels * block size, blocks]");
  shape.insert(0, x.shape[1] / block.count());
  shape.insert(0, x.shape[0]);
  const Window window = sliding_window(context.attributes, shape, block);
  require(window.output_shape(1, 1).count() == x.shape[2], "the number of blocks does not match the image");
  const Tensor& y = context.outputs.make(0, x.type, shape);
  context.steps.clear(y.view());
  const int64_t size = window.taps() * x.shape[2];
  dispatch<enabled(kCol2Im)>(x.type, [&]<class T>() {
    context.steps.run_parallel(y.count() == 0 ? 0 : shape.count(0, 2), 4 * size + 1,
                               [=, from = x.as<T>(), to = y.as<T>()](Step step, int64_t first, int64_t last) {
                                 for (int64_t i = first; i < last; ++i) {
                                   add_columns(window, step.open(from) + i * size,
                                               step.open(to) + i * window.input_pixels());
                                 }
                               });
  });
}

}  // namespace

OPKILN_KERNEL(Col2Im, col2im);

}  // namespace opkiln
