#include "ops/convolution/overlap_add.h"

#include "ops/matrices/matrices.h"
#include "ops/shared/lanes.h"

namespace opkiln {
namespace {

// With its input and its output exchanged, the window is that of the convolution which this one transposes.
struct Patches {
  [[gnu::flatten]] void add_line(int64_t line, const float* patches, float* image) const {
    const auto [depth, height, width] = window.axes;
    const int64_t z = line / height.output % depth.output, y = line % height.output, taps = window.taps();
    const WindowAxis::Taps planes = depth.taps_inside(z), rows = height.taps_inside(y);
    const int64_t count = filters, apart = width.dilation * count;
    for (int64_t x = 0; x < width.output; ++x, patches += count * taps) {
      const auto [first, last] = width.taps_inside(x);
      for (int64_t plane = planes.first; plane < planes.last; ++plane) {
        for (int64_t row = rows.first; row < rows.last; ++row) {
          const int64_t target = (depth.origin(z) + plane * depth.dilation) * height.input +
                                 height.origin(y) + row * height.dilation;
          float* to = image + (target * width.input + width.origin(x)) * count + first * apart;
          const float* from = patches + (plane * height.kernel + row) * width.kernel + first;
          if (apart == 1) {
            lanes::each<float>(0, last - first, [=](auto at) { at.store(to, at.load(to) + at.load(from)); });
            continue;
          }
          for (int64_t filter = 0; filter < count; ++filter, ++to, from += taps) {
            for (int64_t tap = 0; tap < last - first; ++tap) to[tap * apart] += from[tap];
          }
        }
      }
    }
  }

  Window window;
  int64_t filters;
};

}  // namespace

bool takes_overlap_add(const Convolution& transposed) {
  const int64_t channels = transposed.weights.shape[0], filters = transposed.weights.shape[1];
  return transposed.groups == 1 && filters > 0 && filters <= 4 && channels >= 16 &&
         filters * transposed.window.taps() <= 4 * channels;
}

void overlap_and_add(Context& context, const Convolution& transposed, const View& y) {
  Patches patches = {transposed.window, y.shape[1]};
  for (WindowAxis& axis : patches.window.axes) std::swap(axis.input, axis.output);
  const int64_t channels = transposed.channels(), columns = patches.filters * patches.window.taps();
  const int64_t pixels = patches.window.output_pixels(), rows = transposed.batch() * pixels;
  const Handle<float> sums = context.memory.temporary<float>(Shape{rows, columns}.count());
  const Matrices matrices = matrices_of(view_of(transposed.input.data, sizeof(float), {rows, channels}),
                                        view_of(transposed.weights.data, sizeof(float), {channels, columns}));
  multiply_by_matrix(context, matrices, transposed.weight_constancy, {.result = sums, .row_stride = columns});
  context.steps.run_parallel(
      transposed.batch(), pixels * columns + 1, [=](Step step, int64_t first, int64_t last) {
        const int64_t width = patches.window.axes[2].output;
        for (int64_t row = first * pixels; row < last * pixels; row += width) {
          patches.add_line(row / width, step.open(sums) + row * columns,
                           reinterpret_cast<float*>(step.open(y.data) + row / pixels * y.strides[0]));
        }
      });
}

}  // namespace opkiln
