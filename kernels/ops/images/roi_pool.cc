// RoiAlign and MaxRoiPool: each region of an image is pooled into the same grid of bins.
#include "ops/kernel.h"
#include "ops/shared/sampling.h"

namespace opkiln {
namespace {

constexpr Declaration kRoiAlign{
    .id = "RoiAlign",
    .since = 10,
    .signature = "X rois:0 batch_indices:int64 -> Y",
    .attributes = {"coordinate_transformation_mode:half_pixel|output_half_pixel mode:avg|max "
                   "output_height:int output_width:int sampling_ratio:int spatial_scale:float"},
    .arguments = {input(0, kFloats)}};
constexpr Declaration kMaxRoiPool{.id = "MaxRoiPool",
                                  .signature = "X rois:0 -> Y",
                                  .attributes = {"pooled_shape!:ints spatial_scale:float"},
                                  .arguments = {input(0, kFloats)}};

// The samples along a bin grow with the region, which is data: without a limit a run need never end.
constexpr int kMaxSamples = 4096;

struct Regions {
  int64_t count, images, channels, height, width;
  int64_t rows, columns;  // Of bins.
  float scale;

  int64_t image_size() const { return height * width * channels; }
};

// Input 1 has a row of `numbers` for each region.
Regions regions_of(Context& context, const Tensor& x, int numbers, int64_t rows, int64_t columns) {
  const Shape& boxes = context.inputs.plain(1, x.type).shape;
  require(x.rank() == 4 && x.shape[2] > 0 && x.shape[3] > 0, "the input must have 4 axes, and pixels");
  if (boxes.rank() != 2 || boxes[1] != numbers) fail("each region must have %d numbers", numbers);
  require(rows >= 0 && columns >= 0, "the pooled size is negative");
  return {boxes[0],   x.shape[0], x.shape[1], x.shape[2],
          x.shape[3], rows,       columns,    context.attributes.get<float>("spatial_scale", 1)};
}

// Makes the output, and calls `pool(step, region, row, column, y)` for each bin.
template <class T, class Pool>
void pool_bins(Context& context, const Regions& regions, const Pool& pool) {
  const Shape shape = {regions.count, regions.channels, regions.rows, regions.columns};
  const Handle<T> y =
      context.outputs.make(0, context.inputs.value(0).type, shape, Layout::kChannelsLast).as<T>();
  context.steps.run_parallel(shape.count() == 0 ? 0 : regions.count * regions.rows,
                             regions.columns * (4 * regions.channels + 128),
                             [=](Step step, int64_t first, int64_t last) {
                               for (int64_t line = first; line < last; ++line) {
                                 for (int64_t column = 0; column < regions.columns; ++column) {
                                   pool(step, line / regions.rows, line % regions.rows, column,
                                        step.open(y) + (line * regions.columns + column) * regions.channels);
                                 }
                               }
                             });
}

template <class T>
struct Aligner {
  Regions regions;
  bool takes_maximum, half_pixel;
  int64_t sampling_ratio;

  struct Axis {
    T start, bin, samples;

    T place(int64_t position, int sample) const {
      return start + static_cast<T>(position) * bin + (static_cast<T>(sample) + T(0.5)) * bin / samples;
    }
  };

  // `box` points at the start, which the end follows two numbers later.
  Axis axis_of(const T* box, int64_t bins) const {
    const T shift = half_pixel ? 0.5 : 0;
    const T start = box[0] * regions.scale - shift;
    const T length = box[2] * regions.scale - shift - start;
    const T bin = (half_pixel || length > 1 ? length : 1) / static_cast<T>(bins);
    return {start, bin, sampling_ratio > 0 ? static_cast<T>(sampling_ratio) : std::ceil(bin)};
  }

  // Up to a pixel outside, a sample takes the edge. Beyond that it is zero.
  static void extend(Sample<T, 4>& sample, T place, int64_t size, int64_t stride) {
    const bool near = place >= -1 && place <= static_cast<T>(size);
    const T inside = lanes::kLesser(static_cast<T>(size - 1), lanes::kGreater(T{0}, place));
    const auto below = lanes::kLesser(static_cast<int64_t>(inside), size - 1);
    const T fraction = inside - static_cast<T>(below);
    const Tap<T> taps[] = {{below * stride, near ? 1 - fraction : 0},
                           {lanes::kLesser(below + 1, size - 1) * stride, near ? fraction : 0}};
    sample.extend(taps, 2);
  }

  // The maximum is over weighted pixels, not over samples, as in ONNX's reference.
  [[gnu::flatten]] void pool(const T* image, const T* box, int64_t row, int64_t column, T* y) const {
    const Axis across = axis_of(box, regions.columns), down = axis_of(box + 1, regions.rows);
    const int64_t channels = regions.channels;
    const T start = takes_maximum && across.samples > 0 && down.samples > 0 ? lanes::kLowest<T> : 0;
    lanes::each<T>(0, channels, [=](auto at) { at.store(y, at.splat(start)); });
    for (int i = 0; static_cast<T>(i) < down.samples; ++i) {
      for (int j = 0; static_cast<T>(j) < across.samples; ++j) {
        Sample<T, 4> sample(takes_maximum ? 1 : 1 / (down.samples * across.samples));
        extend(sample, down.place(row, i), regions.height, regions.width * channels);
        extend(sample, across.place(column, j), regions.width, channels);
        const auto take = [&](auto combine) {
          sample.fold(image, channels, start, combine,
                      [=](auto at, auto value) { at.store(y, combine(at.load(y), value)); });
        };
        takes_maximum ? take(lanes::kGreater) : take(lanes::kPlus);
      }
    }
  }
};

void roi_align(Context& context) {
  const Tensor& x = context.inputs.laid_out(0, Layout::kChannelsLast);
  const Regions regions = regions_of(context, x, 4, context.attributes.get<int64_t>("output_height", 1),
                                     context.attributes.get<int64_t>("output_width", 1));
  const Tensor& batch_indexes = context.inputs.plain(2, kInt64);
  require(batch_indexes.count() == regions.count, "each region needs one batch index");
  const bool half_pixel =
      context.attributes.choice("coordinate_transformation_mode") == 0 && context.version >= 16;
  dispatch<enabled(kRoiAlign)>(x.type, [&]<class T>() {
    const Aligner<T> aligner = {regions, context.attributes.choice("mode") == 1, half_pixel,
                                context.attributes.get<int64_t>("sampling_ratio", 0)};
    require(aligner.sampling_ratio >= 0, "sampling_ratio is negative");
    const Source<T> images = x.as<T>(), corners = context.inputs.plain(1).as<T>();
    const Source<int64_t> image_numbers = batch_indexes.as<int64_t>();
    context.steps.run([=](Step step) {
      const T* boxes = step.open(corners);
      const int64_t* indexes = step.open(image_numbers);
      if (regions.rows == 0 || regions.columns == 0) return;
      for (int64_t i = 0; i < regions.count; ++i) {
        require(indexes[i] >= 0 && indexes[i] < regions.images, "a batch index is out of range");
        const T across = aligner.axis_of(boxes + 4 * i, regions.columns).samples;
        const T down = aligner.axis_of(boxes + 4 * i + 1, regions.rows).samples;
        if (across > kMaxSamples || down > kMaxSamples)
          fail("a bin needs over %d samples a side", kMaxSamples);
      }
    });
    pool_bins<T>(context, regions, [=](Step step, int64_t region, int64_t row, int64_t column, T* y) {
      aligner.pool(step.open(images) + step.open(image_numbers)[region] * regions.image_size(),
                   step.open(corners) + 4 * region, row, column, y);
    });
  });
}

struct Pixels {
  int64_t first, last;
};

// The pixels of one bin along an axis. `box` is as for Aligner::axis_of.
template <class T>
Pixels pixels_of(const T* box, float scale, int64_t position, int64_t bins, int64_t size) {
  const T start = std::round(box[0] * scale);
  const T bin = lanes::kGreater(T{1}, std::round(box[2] * scale) - start + 1) / static_cast<T>(bins);
  const auto inside = [size](T place) {
    return place >= static_cast<T>(size) ? size : place > 0 ? static_cast<int64_t>(place) : 0;
  };
  return {inside(start + std::floor(static_cast<T>(position) * bin)),
          inside(start + std::ceil(static_cast<T>(position + 1) * bin))};
}

// A bin without pixels is zero.
template <class T>
[[gnu::flatten]] void pool_maximum(const Regions& regions, const T* image, Pixels rows, Pixels columns,
                                   T* y) {
  const bool empty = rows.first >= rows.last || columns.first >= columns.last;
  lanes::fold_rows(
      regions.channels, empty ? 0 : lanes::kLowest<T>,
      [&](const auto& visit) {
        for (int64_t i = rows.first; i < rows.last; ++i) {
          for (int64_t j = columns.first; j < columns.last; ++j)
            visit(image + (i * regions.width + j) * regions.channels);
        }
      },
      [](auto at, auto greatest, const T* pixel) { return lanes::kGreater(greatest, at.load(pixel)); },
      [=](auto at, auto greatest) { at.store(y, greatest); });
}

void max_roi_pool(Context& context) {
  const Tensor& x = context.inputs.laid_out(0, Layout::kChannelsLast);
  const std::span<const int64_t> bins = context.attributes.list<int64_t>("pooled_shape");
  require(bins.size() == 2, "pooled_shape must have 2 entries");
  require(bins[0] > 0 && bins[1] > 0, "pooled_shape must be positive");
  const Regions regions = regions_of(context, x, 5, bins[0], bins[1]);
  dispatch<enabled(kMaxRoiPool)>(x.type, [&]<class T>() {
    const Source<T> images = x.as<T>(), corners = context.inputs.plain(1).as<T>();
    context.steps.run([=](Step step) {
      const T* boxes = step.open(corners);
      for (int64_t i = 0; i < regions.count; ++i) {
        require(boxes[5 * i] >= 0 && boxes[5 * i] < static_cast<T>(regions.images),
                "a batch index is out of range");
      }
    });
    pool_bins<T>(context, regions, [=](Step step, int64_t region, int64_t row, int64_t column, T* y) {
      const T* box = step.open(corners) + 5 * region;
      pool_maximum(regions, step.open(images) + static_cast<int64_t>(box[0]) * regions.image_size(),
                   pixels_of(box + 2, regions.scale, row, regions.rows, regions.height),
                   pixels_of(box + 1, regions.scale, column, regions.columns, regions.width), y);
    });
  });
}

}  // namespace

OPKILN_KERNEL(RoiAlign, roi_align);
OPKILN_KERNEL(MaxRoiPool, max_roi_pool);

}  // namespace opkiln
