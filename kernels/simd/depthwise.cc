#include "simd/depthwise.h"

#include "simd/sliding.h"
#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Four pixels share each load of weights, and with two vectors of channels use whole cache lines.
constexpr int kTilePixels = 4;

// It divides the widths that image classifiers have, from 112 down to 7.
constexpr int kRunPixels = 7;

// The taps that are inside the input for some neighbouring pixels.
struct Patch {
  const float* input;
  const float* weights;
  int64_t rows, columns;
  int64_t pixel;  // The first one's row in the result.
};

template <bool kIsHot = true, int kPixels>
HWY_INLINE void finish_pixels(const Depthwise& job, const FloatVector (&sums)[kPixels], int64_t pixel,
                              int64_t channel) {
  const int channels = static_cast<int>(HWY_MIN(job.channels, kLanes));
  if constexpr (kIsHot) return finish_any_column(job.epilogue, sums, pixel, kPixels, channel, channels);
  finish_column(job.epilogue, sums, false, pixel, kPixels, channel, channels);
}

// The last vector of channels overlaps the one before it rather than run over.
template <int kPixels, int kVectors>
HWY_NOINLINE void convolve_pixels(const Depthwise& job, const Patch& patch) {
  const Floats d;
  const int64_t stride = job.pixel_stride;
  const int64_t pixel_step = job.width.stride * stride;
  const int64_t column_step = job.width.dilation * stride;
  const int64_t row_step = job.height.dilation * job.width.input * stride;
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
      finish_pixels<(kPixels > 1)>(job, sums[v], patch.pixel, channel[v]);
    }
  }
}

// A kernel three wide reads each input for up to three neighbours, which here share one load. Only the
// strip's first and last input columns may be padding; `patch.input` is at its second.
template <int kStride>
HWY_NOINLINE void convolve_run(const Depthwise& job, const Patch& patch, bool has_first, bool has_last) {
  constexpr int kInputs = (kRunPixels - 1) * kStride + 3;
  const Floats d;
  const int64_t stride = job.pixel_stride;
  const int64_t row_step = job.height.dilation * job.width.input * stride;
  for (int64_t first = 0; first < job.channels; first += kLanes) {
    const int64_t channel = HWY_MIN(first, stride - kLanes);
    FloatVector sums[kRunPixels];
    OPKILN_UNROLL
    for (int p = 0; p < kRunPixels; ++p) sums[p] = Zero(d);
    for (int64_t row = 0; row < patch.rows; ++row) {
      const float* weights = patch.weights + 3 * row * stride + channel;
      const FloatVector taps[] = {LoadU(d, weights), LoadU(d, weights + stride),
                                  LoadU(d, weights + 2 * stride)};
      const float* input = patch.input + row * row_step + channel;
      if (has_first) sums[0] = MulAdd(LoadU(d, input - stride), taps[0], sums[0]);
      OPKILN_UNROLL
      for (int i = 1; i < kInputs - 1; ++i) {
        const FloatVector x = LoadU(d, input);
        advance(input, stride);
        OPKILN_UNROLL
        for (int tap = 0; tap < 3; ++tap) {
          const int p = (i - tap) / kStride;
          if (i >= tap && (i - tap) % kStride == 0 && p < kRunPixels) sums[p] = MulAdd(x, taps[tap], sums[p]);
        }
      }
      if (has_last) sums[kRunPixels - 1] = MulAdd(LoadU(d, input), taps[2], sums[kRunPixels - 1]);
    }
    finish_pixels(job, sums, patch.pixel, channel);
  }
}

bool fits_runs(const WindowAxis& width) {
  return width.kernel == 3 && width.dilation == 1 && width.stride <= 2 && width.output >= kRunPixels &&
         width.pad_before <= 1 && width.origin(width.output - 1) + 2 <= width.input;
}

void convolve_row(const Depthwise& job, int64_t output_row) {
  const WindowAxis& width = job.width;
  const int64_t y = output_row % job.height.output;
  const WindowAxis::Taps rows = job.height.taps_inside(y);
  const int64_t input_row = output_row / job.height.output * job.height.input + job.height.origin(y) +
                            rows.first * job.height.dilation;
  if (built_with(Extra::kFastPaths) && !kSlides && rows.first < rows.last && fits_runs(width)) {
    for (int64_t next = 0; next < width.output; next += kRunPixels) {
      const int64_t x = HWY_MIN(next, width.output - kRunPixels);
      const Patch patch = {job.input + (input_row * width.input + width.origin(x) + 1) * job.pixel_stride,
                           job.weights + 3 * rows.first * job.pixel_stride, rows.last - rows.first, 3,
                           output_row * width.output + x};
      const auto strip = width.stride == 1 ? convolve_run<1> : convolve_run<2>;
      strip(job, patch, width.origin(x) >= 0, width.origin(x + kRunPixels - 1) + 2 < width.input);
    }
    return;
  }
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

void convolve(Step step, const Depthwise& depthwise) {
  const int64_t taps = depthwise.height.kernel * depthwise.width.kernel;
  step.parallel_for(depthwise.batch * depthwise.height.output,
                    2 * depthwise.width.output * taps * depthwise.pixel_stride / kLanes,
                    [&](Step, int64_t first, int64_t last) {
                      for (int64_t row = first, lines = 1; row < last; row += lines) {
                        if (can_slide(depthwise)) {
                          lines = slide_along(depthwise, row, last - row);
                        } else {
                          convolve_row(depthwise, row);
                        }
                        apply_curve(depthwise.epilogue, row * depthwise.width.output,
                                    lines * depthwise.width.output, 0, depthwise.channels);
                      }
                    });
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
