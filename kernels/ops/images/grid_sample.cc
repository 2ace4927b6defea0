// GridSample, and AffineGrid, which makes its grids.
#include "ops/convolution/window.h"
#include "ops/kernel.h"
#include "ops/shared/sampling.h"

namespace opkiln {
namespace {

void limit_axes(Verdict& verdict) {
  verdict.limit(verdict.input(0).rank, 2 + kMaxSpatialAxes, "more than 3 spatial axes");
}

constexpr Declaration kGridSample{
    .id = "GridSample",
    .since = 16,
    .signature = "X grid:0 -> Y",
    .attributes = {"align_corners:flag mode:linear|bilinear|nearest|cubic|bicubic "
                   "padding_mode:zeros|border|reflection"},
    .arguments = {input(0, kFloats)},
    .classify = limit_axes};
constexpr Declaration kMsGridSample{
    .id = "MsGridSample",
    .signature = "X grid:0 -> Y",
    .attributes = {"align_corners:flag mode:linear|bilinear|nearest|cubic|bicubic "
                   "padding_mode:zeros|border|reflection"},
    .arguments = {input(0, kFloats)},
    .classify = limit_axes};
constexpr Declaration kAffineGrid{.id = "AffineGrid",
                                  .since = 20,
                                  .signature = "theta size -> grid",
                                  .attributes = {"align_corners:flag"},
                                  .arguments = {input(0, kFloats)}};

struct Sampler {
  enum Padding { kZeros, kBorder, kReflection };
  static constexpr int kMaxWidth = 4;

  int width;  // The taps along each axis: 1 for nearest, 2 for linear and 4 for cubic.
  Padding padding;
  bool aligns_corners;
  int rank;
  int64_t sizes[kMaxSpatialAxes], strides[kMaxSpatialAxes];  // Innermost first, as in the grid.

  // The position that stands in for one outside an axis; negative for a zero.
  int64_t padded(int64_t index, int64_t size) const {
    if (padding == kZeros || size == 0) return -1;
    if (padding == kBorder || size == 1) return index < 0 ? 0 : size - 1;
    const int64_t period = 2 * (size - aligns_corners);
    const int64_t phase = (index % period + period) % period;
    return phase < size ? phase : period - phase - !aligns_corners;
  }

  template <class T>
  T place_of(int axis, T coordinate) const {
    const auto size = static_cast<T>(sizes[axis]);
    return aligns_corners ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
  }

  template <class T>
  bool lies_between_pixels(T across, T down) const {
    return across >= 0 && across < static_cast<T>(sizes[0] - 1) && down >= 0 &&
           down < static_cast<T>(sizes[1] - 1);
  }

  // The usual case: linear, between four pixels of an image. Returns false for any other.
  template <class T>
  bool sample_inside(const T* image, const T* grid, int64_t channels, T* y) const {
    if (rank != 2 || width != 2) return false;
    const T across = place_of(0, grid[0]), down = place_of(1, grid[1]);
    if (!lies_between_pixels(across, down)) return false;
    const auto column = static_cast<int64_t>(across), row = static_cast<int64_t>(down);
    const T right = across - static_cast<T>(column), lower = down - static_cast<T>(row);
    const T *top = image + row * strides[1] + column * channels, *bottom = top + strides[1];
    lanes::each<T>(0, channels, [=](auto at) {
      at.store(y, (at.load(top) * (1 - right) + at.load(top + channels) * right) * (1 - lower) +
                      (at.load(bottom) * (1 - right) + at.load(bottom + channels) * right) * lower);
    });
    return true;
  }

  template <class T>
  int taps_along(int axis, T coordinate, Tap<T>* taps) const {
    constexpr T kFar = 0x1p40;  // Infinities and NaN count as far outside.
    const T place = lanes::kLesser(kFar, lanes::kGreater(-kFar, place_of(axis, coordinate)));
    const T anchor = width == 1 ? std::rint(place) : std::floor(place);
    int count = 0;
    for (int i = 0, step = -(width / 4); i < width; ++i, ++step) {
      const T distance = std::fabs(place - anchor - static_cast<T>(step));
      int64_t index = static_cast<int64_t>(anchor) + step;
      if (index < 0 || index >= sizes[axis]) index = padded(index, sizes[axis]);
      if (index < 0) continue;
      taps[count++] = {index * strides[axis], width == 2   ? 1 - distance
                                              : width == 1 ? 1
                                                           : cubic_weight<T>(distance, -0.75)};
    }
    return count;
  }

  template <class T>
  [[gnu::flatten]] void sample(const T* image, const T* grid, int64_t count, int64_t channels, T* y) const {
    // Pixels are far apart, so they are asked of the memory some way ahead.
    constexpr int kAhead = 16;
    const Sampler self = *this;
    for (; count > 0; --count, grid += self.rank, y += channels) {
      if (count > kAhead) self.prefetch(image, grid + kAhead * self.rank);
      if (!self.sample_inside(image, grid, channels, y)) sample_anywhere(image, grid, channels, y);
    }
  }

  template <class T>
  void prefetch(const T* image, const T* grid) const {
    if (rank != 2) return;
    const T across = place_of(0, grid[0]), down = place_of(1, grid[1]);
    if (!lies_between_pixels(across, down)) return;
    const T* top =
        image + static_cast<int64_t>(down) * strides[1] + static_cast<int64_t>(across) * strides[0];
    __builtin_prefetch(top);
    __builtin_prefetch(top + strides[1]);
  }

  template <class T>
  [[gnu::flatten, gnu::noinline]] void sample_anywhere(const T* image, const T* grid, int64_t channels,
                                                       T* y) const {
    Sample<T, kMaxWidth * kMaxWidth * kMaxWidth> sample;
    for (int axis = 0; axis < rank; ++axis) {
      Tap<T> taps[kMaxWidth];
      sample.extend(taps, taps_along(axis, grid[axis], taps));
    }
    sample.read(image, channels, y);
  }
};

template <const Declaration& kKernel>
void grid_sample(Context& context) {
  const Tensor& x = context.inputs.laid_out(0, Layout::kChannelsLast);
  const Tensor& grid = context.inputs.plain(1, x.type);
  const int rank = x.rank() - 2;
  require(rank >= 1 && rank <= kMaxSpatialAxes, "the input must have 1 to 3 spatial axes");
  require(grid.rank() == x.rank() && grid.shape[0] == x.shape[0] && grid.shape.back() == rank,
          "the grid's shape does not match the input's");
  constexpr int kWidths[] = {2, 2, 1, 4, 4};
  Sampler sampler = {kWidths[context.attributes.choice("mode")],
                     static_cast<Sampler::Padding>(context.attributes.choice("padding_mode")),
                     context.attributes.flag("align_corners"), rank};
  const int64_t channels = x.shape[1];
  for (int i = 0; i < rank; ++i) {
    sampler.sizes[i] = x.shape[x.rank() - 1 - i];
    sampler.strides[i] = channels * x.shape.count(x.rank() - i, x.rank());
  }
  Shape shape = grid.shape.slice(0, rank + 1);
  shape.insert(1, channels);
  const Tensor& y = context.outputs.make(0, x.type, shape, Layout::kChannelsLast);
  if (y.count() == 0) return;
  const int64_t pixels = shape.count(2, shape.rank()), image_size = x.shape.count(1, x.rank());
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() {
    context.steps.run_parallel(
        shape[0] * pixels, 64 + channels,
        [=, images = x.as<T>(), places = grid.as<T>(), to = y.as<T>()](Step step, int64_t first,
                                                                       int64_t last) {
          while (first < last) {
            const int64_t image = first / pixels, end = lanes::kLesser(last, (image + 1) * pixels);
            sampler.sample(step.open(images) + image * image_size, step.open(places) + first * rank,
                           end - first, channels, step.open(to) + first * channels);
            first = end;
          }
        });
  });
}

// The coordinates of the pixels along an axis, between -1 and 1.
template <class T>
const T* pixel_coordinates(Context& context, int64_t size) {
  const bool aligns_corners = context.attributes.flag("align_corners");
  const auto steps = static_cast<double>(aligns_corners ? lanes::kGreater(size - 1, int64_t{1}) : size);
  T* coordinates = context.memory.table<T>(size);
  for (int64_t i = 0; i < size; ++i) {
    coordinates[i] = static_cast<T>(static_cast<double>(2 * i + !aligns_corners) / steps - 1);
  }
  return coordinates;
}

void affine_grid(Context& context) {
  Shape shape = context.parameters.integers(1);
  const Tensor& theta = context.inputs.plain(0);
  const int rank = shape.rank() - 2;
  require(rank == 2 || rank == 3, "size must have 4 or 5 elements");
  require(theta.shape == Shape{shape[0], rank, rank + 1}, "theta's shape does not match size");
  shape.erase(1);
  shape.push(rank);
  const Tensor& y = context.outputs.make(0, theta.type, shape);
  if (y.count() == 0) return;
  const int64_t width = shape[rank], height = shape[rank - 1], depth = rank == 3 ? shape[1] : 1;
  dispatch<enabled(kAffineGrid)>(theta.type, [&]<class T>() {
    const T *xs = pixel_coordinates<T>(context, width), *ys = pixel_coordinates<T>(context, height);
    const T* zs = pixel_coordinates<T>(context, depth);
    const auto fill_lines = [=, matrices = theta.as<T>(), to = y.as<T>()](Step step, int64_t first,
                                                                          int64_t last) {
      for (int64_t line = first; line < last; ++line) {
        for (int i = 0; i < rank; ++i) {
          const T* row = step.open(matrices) + (line / height / depth * rank + i) * (rank + 1);
          const T start =
              row[1] * ys[line % height] + (rank == 3 ? row[2] * zs[line / height % depth] : 0) + row[rank];
          T* next = step.open(to) + line * width * rank + i;
          const T slope = row[0];
          const int64_t apart = rank;
#pragma GCC unroll 4
          for (const T x : std::span(xs, width)) *next = slope * x + start, next += apart;
        }
      }
    };
    context.steps.run_parallel(shape[0] * depth * height, 4 * rank * width, fill_lines);
  });
}

}  // namespace

OPKILN_KERNEL(GridSample, grid_sample<kGridSample>);
OPKILN_KERNEL(MsGridSample, grid_sample<kMsGridSample>);
OPKILN_KERNEL(AffineGrid, affine_grid);

}  // namespace opkiln
