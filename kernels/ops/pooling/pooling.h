// Pools over channels-last tensors, so that the vectors run along the channels.
#pragma once

#include "ops/convolution/window.h"
#include "ops/shared/lanes.h"
#include "runtime/context.h"

namespace opkiln {

// Input 0, channels-last. With `nhwc` the model lists the channels last, and they are moved to axis 1.
Tensor images_input(Context& context, bool nhwc);

// Makes output 0, channels-last, from a shape with the channels on axis 1.
const Tensor& images_output(Context& context, ElementType type, Shape shape, bool nhwc);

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

  // Of the output, through the batch, and the cost of one if a vector has so many elements.
  int64_t line_count() const {
    return channels == 0 ? 0 : batch * window.axes[0].output * window.axes[1].output;
  }
  int64_t line_cost(int lanes) const;

  // Calls `record` for this pooling, or if that is less work for one down the windows and then one along
  // them.
  using Record = FunctionRef<void(const Pooling& part, Source<void> x, Handle<void> y)>;
  void record_apart(Context& context, Source<void> x, Handle<void> y, int element_size, Record record) const;

  // Sets each element in some lines of `y` to `finish(depth, row, column)(total)`, where `total` comes from
  // `combine(total, element)` over its window.
  template <class T, class Combine, class Finish>
  void pool_lines(const T* x, T* y, int64_t first, int64_t last, T identity, Combine combine,
                  Finish finish) const {
    for (int64_t line = first; line < last; ++line) pool_line(x, y, line, identity, combine, finish);
  }

  static constexpr auto kAsItIs = [](int64_t, int64_t, int64_t) { return [](auto total) { return total; }; };

  // Records that for all lines.
  template <class T, class Combine, class Finish>
  void record(Context& context, Source<T> x, Handle<T> y, T identity, Combine combine, Finish finish) const {
    context.steps.run_parallel(
        line_count(), line_cost(lanes::kCount<T>), [=, *this](Step step, int64_t first, int64_t last) {
          pool_lines(step.open(x), step.open(y), first, last, identity, combine, finish);
        });
  }

 private:
  static constexpr int kMaxListedTaps = 256;

  // What one line of the output reads. Offsets and steps are in elements.
  struct Line {
    int64_t depth, row;
    int64_t start;  // Of the first input line.
    int64_t planes, plane_step, rows, row_step;

    // The columns whose windows need no padding, a multiple of four; and the taps of such a window.
    int64_t first_inner, last_inner;
    int64_t taps;
    int64_t offsets[kMaxListedTaps];
  };

  // `spill` is how many pixels beyond its own an inner column may touch, in the input and in the output.
  void describe(int64_t index, int64_t spill, Line& line) const;

  template <class T, class Combine, class Finish>
  [[gnu::noinline]] void pool_line(const T* x, T* y, int64_t index, T identity, Combine combine,
                                   Finish finish) const {
    const int64_t columns = window.axes[2].output;
    const int64_t padded = (channels + lanes::kCount<T> - 1) / lanes::kCount<T> * lanes::kCount<T>;
    Line line;
    y += index * columns * channels;
    if constexpr (lanes::kHasVectors<T>) {
      const bool is_flat = window.axes[2].stride == 1 && padded != channels;
      describe(index, is_flat ? 0 : (padded - 1) / channels, line);
      if (is_flat) {
        pool_flat(x, y, line, identity, combine, finish);
      } else {
        pool_inner(x, y, line, padded, identity, combine, finish);
      }
    } else {
      describe(index, columns, line);
    }
    for (int64_t column = 0; column < columns; ++column) {
      if (column == line.first_inner) column = line.last_inner;
      if (column < columns) pool_pixel(x, y + column * channels, line, column, identity, combine, finish);
    }
  }

  // With a stride of 1, neighbouring elements have neighbouring windows, so vectors can run across pixels.
  // The last ones overlap. Inner columns all finish alike.
  template <class T, class Combine, class Finish>
  [[gnu::flatten]] void pool_flat(const T* x, T* y, Line& line, T identity, Combine combine,
                                  Finish finish) const {
    using Place = lanes::At<lanes::Vector<T>>;
    constexpr int kCount = lanes::kCount<T>;
    const int64_t first = line.first_inner * channels, last = line.last_inner * channels - kCount;
    if (last < first) return void(line.last_inner = line.first_inner);
    const auto finished = finish(line.depth, line.row, line.first_inner);
    for (int64_t next = first; next < last + kCount; next += 4 * kCount) {
      const auto place = [&](int number) { return Place{lanes::kLesser(next + number * kCount, last)}; };
      const Place at[] = {place(0), place(1), place(2), place(3)};
      auto a = Place::splat(identity), b = a, c = a, d = a;
      for (const int64_t offset : std::span(line.offsets, line.taps)) {
        a = combine(a, Place{at[0].index + offset}.load(x));
        b = combine(b, Place{at[1].index + offset}.load(x));
        c = combine(c, Place{at[2].index + offset}.load(x));
        d = combine(d, Place{at[3].index + offset}.load(x));
      }
      at[0].store(y, finished(a));
      at[1].store(y, finished(b));
      at[2].store(y, finished(c));
      at[3].store(y, finished(d));
    }
  }

  // Four pixels at a time, in whole vectors. The last vector of a pixel may spill into the next pixels, and
  // then the vectors go in reverse, so that it is overwritten.
  template <class T, class Combine, class Finish>
  [[gnu::flatten, gnu::noinline]] void pool_inner(const T* x, T* y, const Line& line, int64_t padded,
                                                  T identity, Combine combine, Finish finish) const {
    const int64_t count = channels, apart = window.axes[2].stride * count;
    const std::span<const int64_t> offsets(line.offsets, line.taps);
    if (line.first_inner == line.last_inner) return;
    const auto finished = finish(line.depth, line.row, line.first_inner);
    for (int64_t column = line.first_inner; column < line.last_inner; column += 4) {
      for (int64_t next = 0; next < padded; next += lanes::kCount<T>) {
        const lanes::At<lanes::Vector<T>> at = {padded == count ? next : padded - lanes::kCount<T> - next};
        auto a = at.splat(identity), b = a, c = a, d = a;
        for (const int64_t offset : offsets) {
          const T* pixel = x + (column * apart + offset);
          a = combine(a, at.load(pixel));
          b = combine(b, at.load(pixel + apart));
          c = combine(c, at.load(pixel + 2 * apart));
          d = combine(d, at.load(pixel + 3 * apart));
        }
        T* to = y + column * count;
        at.store(to, finished(a));
        at.store(to + count, finished(b));
        at.store(to + 2 * count, finished(c));
        at.store(to + 3 * count, finished(d));
      }
    }
  }

  template <class T, class Combine, class Finish>
  [[gnu::flatten, gnu::noinline]] void pool_pixel(const T* x, T* y, const Line& line, int64_t column,
                                                  T identity, Combine combine, Finish finish) const {
    const WindowAxis& width = window.axes[2];
    const WindowAxis::Taps taps = width.taps_inside(column);
    const int64_t tap_step = width.dilation * channels, length = (taps.last - taps.first) * tap_step;
    const int64_t start = line.start + width.origin(column) * channels + taps.first * tap_step;
    const auto pixels = [&](const auto& visit) {
      for (int64_t plane = 0; plane < line.planes; ++plane) {
        int64_t at = start + plane * line.plane_step;
        for (int64_t row = line.rows; row > 0; --row, at += line.row_step) {
          for (int64_t tap = at; tap < at + length; tap += tap_step) visit(x + tap);
        }
      }
    };
    lanes::fold_rows(
        channels, identity, pixels,
        [&](auto at, auto total, const T* pixel) { return combine(total, at.load(pixel)); },
        [y, finished = finish(line.depth, line.row, column)](auto at, auto total) {
          at.store(y, finished(total));
        });
  }
};

// It names its code, so that a pass can call that without a copy of its own.
struct MaxPoolWork : Description {
  static constexpr Kinds kKinds = Kind::kMaxPool;

  Pooling pooling;
  Source<void> input;
  const Tensor* result;
  void (*pool_lines)(const Pooling&, const void* x, void* y, int64_t first, int64_t last);

  template <class T>
  static MaxPoolWork of(const Pooling& pooling, Source<void> input, const Tensor& result) {
    const auto pool = [](const Pooling& part, const void* x, void* y, int64_t first, int64_t last) {
      part.pool_lines(static_cast<const T*>(x), static_cast<T*>(y), first, last, lanes::kLowest<T>,
                      lanes::kGreater, Pooling::kAsItIs);
    };
    return {{Kind::kMaxPool, "maximum", record}, pooling, input, &result, pool};
  }
  static void record(Context& context, const Description& self);
};

template <class T>
void average_pool(Context& context, const Pooling& pooling, Source<T> x, Handle<T> y) {
  pooling.record(context, x, y, T{0}, lanes::kPlus,
                 [taps = pooling.divisors(context)](int64_t depth, int64_t row, int64_t column) {
                   return [count = taps.along[0][depth] * taps.along[1][row] *
                                   taps.along[2][column]](auto sum) { return sum / count; };
                 });
}

}  // namespace opkiln
