#include "simd/depthwise.h"

#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Four pixels share each load of weights, and with two vectors of channels use whole cache lines.
constexpr int kTilePixels = 4;

// The taps that are inside the input for some neighbouring pixels.
struct Patch {
  const float* input;
  const float* weights;
  int64_t rows, columns;
  int64_t pixel;  // The first one's row in the result.
};

// The last vector of channels overlaps the one before it rather than run over.
template <int kPixels, int kVectors>
HWY_NOINLINE void convolve_pixels(const Depthwise& job, const Patch& patch) {
  const Floats d;
  const int64_t stride = job.pixel_stride;
  const int64_t pixel_step = job.width.stride * stride;
  const int64_t column_step = job.width.dilation * stride;
  const int64_t row_step = job.height.dilation * job.width.input * stride;
  const bool common = is_common(job.epilogue) && job.channels >= kLanes;
  for (int64_t first = 0; first < job.channels; first += kVectors * kLanes) {
    int64_t channel[kVectors];
    FloatVector sums[kVectors][kPixels];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      channel[v] = HWY_MIN(first + v * kLanes, stride - kLanes);
      OPKILN_UNROLL
      for (int p = 0; p < kPixels; ++p) sums[v][p] = Zero(d);
    }
    for (int64_t row = 0; row < patch.rows; ++row) {
      const float* input = patch.input + row * row_step;
      const float* weights = patch.weights + row * job.width.kernel * stride;
      for (int64_t column = 0; column < patch.columns; ++column, input += column_step, weights += stride) {
        OPKILN_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const FloatVector weight = LoadU(d, weights + channel[v]);
          OPKILN_UNROLL
          for (int p = 0; p < kPixels; ++p) {
            sums[v][p] = MulAdd(LoadU(d, input + p * pixel_step + channel[v]), weight, sums[v][p]);
          }
        }
      }
    }
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      if (common) {
        finish_whole_strip(job.epilogue, sums[v], patch.pixel, channel[v]);
        continue;
      }
      HWY_ALIGN float spilled[kPixels * kLanes];
      OPKILN_UNROLL
      for (int p = 0; p < kPixels; ++p) Store(sums[v][p], d, spilled + p * kLanes);
      finish_strip(job.epilogue, spilled, false, patch.pixel, kPixels, channel[v],
                   HWY_MIN(job.channels, kLanes));
    }
  }
}

void convolve_row(const Depthwise& job, int64_t output_row) {
  const WindowAxis& width = job.width;
  const int64_t y = output_row % job.height.output;
  const WindowAxis::Taps rows = job.height.taps_inside(y);
  const int64_t input_row = output_row / job.height.output * job.height.input + job.height.origin(y) +
                            rows.first * job.height.dilation;
  for (int64_t x = 0; x < width.output;) {
    const WindowAxis::Taps columns = width.taps_inside(x);
    Patch patch = {job.input, job.weights, rows.last - rows.first, columns.last - columns.first,
                   output_row * width.output + x};
    if (patch.rows > 0 && patch.columns > 0) {
      patch.input +=
          (input_row * width.input + width.origin(x) + columns.first * width.dilation) * job.pixel_stride;
      patch.weights += (rows.first * width.kernel + columns.first) * job.pixel_stride;
    }
    if (x + kTilePixels <= width.output && width.origin(x) >= 0 &&
        width.origin(x + kTilePixels - 1) + width.span() <= width.input) {
      convolve_pixels<kTilePixels, 2>(job, patch);
      x += kTilePixels;
    } else {
      convolve_pixels<1, 4>(job, patch);
      ++x;
    }
  }
}

}  // namespace

void convolve(const Depthwise& depthwise, ThreadPool& pool) {
  const int64_t taps = depthwise.height.kernel * depthwise.width.kernel;
  pool.parallel_for(depthwise.batch * depthwise.height.output,
                    2 * depthwise.width.output * taps * depthwise.pixel_stride / kLanes,
                    [&](int64_t first, int64_t last) {
                      for (int64_t row = first; row < last; ++row) convolve_row(depthwise, row);
                    });
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
