// A run of neighbouring pixels slides along each row of the kernel. With a few taps in registers, an input is
// loaded once and added to every sum that it belongs to.
#include "simd/wide_depthwise.h"

#include "simd/sliding.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// It divides the widths that image classifiers have. The sums, as many taps and an input fit 16 registers.
constexpr int kPixels = 7;

// One vector of channels along a line of the input, and along the taps that it meets.
struct Cursor {
  const float *line, *weights;
  int64_t x, width, stride;
};

template <int kTaps, int kStride>
HWY_INLINE void add_taps(FloatVector (&sums)[kPixels], Cursor& at) {
  FloatVector taps[kTaps];
  OPKILN_UNROLL
  for (int tap = 0; tap < kTaps; ++tap, advance(at.weights, at.stride)) taps[tap] = load_floats(at.weights);
  int64_t offset = at.x * at.stride;
  const auto end = static_cast<uint64_t>(at.width * at.stride);
#pragma GCC unroll 19
  for (int i = 0; i < (kPixels - 1) * kStride + kTaps; ++i, offset += at.stride) {
    asm("" : "+r"(offset));
    if (HWY_UNLIKELY(static_cast<uint64_t>(offset) >= end)) continue;
    const FloatVector input = load_floats(at.line + offset);
    OPKILN_UNROLL
    for (int tap = i % kStride; tap < kTaps; tap += kStride) {
      const int pixel = (i - tap) / kStride;
      if (i >= tap && pixel < kPixels) sums[pixel] = MulAdd(input, taps[tap], sums[pixel]);
    }
  }
  at.x += kTaps;
}

// The last run of a line overlaps the one before it, and so does the last vector of channels.
template <int kStride>
void convolve_line(const Depthwise& job, int64_t line) {
  const WindowAxis &height = job.height, &width = job.width;
  const int64_t y = line % height.output, stride = job.pixel_stride;
  const WindowAxis::Taps rows = height.taps_inside(y);
  const int64_t top = line / height.output * height.input + height.origin(y);
  for (int64_t next = 0; next < width.output; next += kPixels) {
    const int64_t x = HWY_MIN(next, width.output - kPixels);
    for (int64_t first = 0; first < job.channels; first += kLanes) {
      const int64_t channel = HWY_MIN(first, stride - kLanes);
      FloatVector sums[kPixels];
      OPKILN_UNROLL
      for (int p = 0; p < kPixels; ++p) sums[p] = Zero(Floats());
      for (int64_t row = rows.first; row < rows.last; ++row) {
        Cursor at = {job.input + (top + row * height.dilation) * width.input * stride + channel,
                     job.weights + row * width.kernel * stride + channel, width.origin(x), width.input,
                     stride};
        int64_t left = width.kernel;
        for (; left >= 7; left -= 7) add_taps<7, kStride>(sums, at);
        for (; left >= 5; left -= 5) add_taps<5, kStride>(sums, at);
        for (; left >= 1; --left) add_taps<1, kStride>(sums, at);
      }
      finish_any_column(job.epilogue, sums, line * width.output + x, kPixels, channel,
                        static_cast<int>(HWY_MIN(job.channels, kLanes)));
    }
  }
  apply_curve(job.epilogue, line * width.output, width.output, 0, job.channels);
}

}  // namespace

void convolve_wide(Step step, const Depthwise& depthwise) {
  const WindowAxis& width = depthwise.width;
  if (can_slide(depthwise) || width.dilation != 1 || width.stride > 2 || width.output < kPixels)
    return convolve(step, depthwise);
  const int64_t taps = depthwise.height.kernel * width.kernel;
  step.parallel_for(depthwise.batch * depthwise.height.output,
                    width.output * taps * depthwise.pixel_stride / kLanes,
                    [&](Step, int64_t first, int64_t last) {
                      for (; first < last; ++first)
                        (width.stride == 1 ? convolve_line<1> : convolve_line<2>)(depthwise, first);
                    });
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
