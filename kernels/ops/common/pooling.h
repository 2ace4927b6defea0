// Pools over channels-last tensors, so that the vectors run along the channels.
#pragma once

#include "ops/common/lanes.h"
#include "ops/common/window.h"

namespace opkiln {

// Input 0, channels-last. With `nhwc` the model lists the channels last, and they are moved to axis 1.
Tensor images_input(Context& context, bool nhwc);

// Makes output 0, channels-last, from a shape with the channels on axis 1.
void* images_output(Context& context, ElementType type, Shape shape, bool nhwc);

struct Pooling {
  Window window;
  int64_t batch, channels;

  Pooling(const Context& context, const Shape& input);

  Shape output_shape() const { return window.output_shape(batch, channels); }

  // For each axis and output position, the taps that count towards an average. Their product is its divisor.
  struct Divisors {
    const float* along[kMaxSpatialAxes];
  };
  Divisors divisors(Context& context) const;

  // Sets each element of `y` to `finish(total, depth, row, column)`, where `total` comes from `step(total,
  // element)` over its window.
  template <class T, class Step, class Finish>
  void record(Context& context, const T* x, T* y, T identity, Step step, Finish finish) const {
    const int64_t pixel_cost =
        lanes::kLesser(window.taps(), int64_t{1024}) * (channels / lanes::kCount<T> + 1);
    context.run_parallel(channels == 0 ? 0 : batch * window.axes[0].output * window.axes[1].output,
                         window.axes[2].output * (pixel_cost + 8), [=, *this](int64_t first, int64_t last) {
                           for (int64_t line = first; line < last; ++line)
                             pool_line(x, y, line, identity, step, finish);
                         });
  }

 private:
  // The input lines that an output line reads.
  struct Lines {
    int64_t depth, row;  // Of the output line.
    int64_t start;       // In elements.
    int64_t planes, plane_step, rows, row_step;
  };
  Lines lines_under(int64_t line) const;

  template <class T, class Step, class Finish>
  [[gnu::flatten]] void pool_line(const T* x, T* y, int64_t line, T identity, Step step,
                                  Finish finish) const {
    const Lines lines = lines_under(line);
    const WindowAxis width = window.axes[2];
    const int64_t count = channels, tap_step = width.dilation * count;
    y += line * width.output * count;
    for (int64_t column = 0; column < width.output; ++column, y += count) {
      const WindowAxis::Taps taps = width.taps_inside(column);
      const int64_t start = lines.start + width.origin(column) * count + taps.first * tap_step;
      const int64_t length = (taps.last - taps.first) * tap_step;
      const auto pixels = [&](const auto& visit) {
        for (int64_t plane = 0; plane < lines.planes; ++plane) {
          int64_t at = start + plane * lines.plane_step;
          for (int64_t row = lines.rows; row > 0; --row, at += lines.row_step) {
            for (int64_t tap = at; tap < at + length; tap += tap_step) visit(x + tap);
          }
        }
      };
      lanes::fold_rows(
          count, identity, pixels,
          [&](auto at, auto total, const T* pixel) { return step(total, at.load(pixel)); },
          [&](auto at, auto total) { at.store(y, finish(total, lines.depth, lines.row, column)); });
    }
  }
};

template <class T>
void average_pool(Context& context, const Pooling& pooling, const T* x, T* y) {
  pooling.record(context, x, y, T{0}, lanes::kPlus,
                 [taps = pooling.divisors(context)](auto sum, int64_t depth, int64_t row, int64_t column) {
                   return sum / (taps.along[0][depth] * taps.along[1][row] * taps.along[2][column]);
                 });
}

}  // namespace opkiln
