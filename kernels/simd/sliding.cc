#include "simd/sliding.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Some pixels of one or two neighbouring lines of the result.
struct Stretch {
  int64_t image, y, x, pixels;
};
constexpr int kMostStretch = 64;

// With all nine taps in registers, each input is loaded once and added to the three sums that it belongs to.
template <int kStride, int kLines>
HWY_NOINLINE void slide(const Depthwise& job, const Stretch& stretch) {
  constexpr int kInputs = kLines + 2;
  HWY_ALIGN static constexpr float kPadding[kLanes] = {};
  const Floats d;
  const Epilogue& epilogue = job.epilogue;
  const int64_t stride = job.pixel_stride, width = job.width.input, origin = job.width.origin(stretch.x);
  const int64_t first_pixel = (stretch.image * job.height.output + stretch.y) * job.width.output + stretch.x;
  const bool is_direct = is_common(epilogue) && epilogue.residual == nullptr && job.channels >= kLanes;
  const FloatVector low = Set(d, is_direct ? epilogue.low : Epilogue().low);
  const FloatVector high = Set(d, is_direct ? epilogue.high : Epilogue().high);
  HWY_ALIGN float sums[kLines * kMostStretch * kLanes];
  const int64_t pixel_step = is_direct ? epilogue.row_stride : kLanes;
  const int64_t line_step = is_direct ? job.width.output * pixel_step : kMostStretch * kLanes;
  const float* lines[kInputs];
  int64_t steps[kInputs];
  for (int i = 0; i < kInputs; ++i) {
    const int64_t y = job.height.origin(stretch.y) + i * job.height.dilation;
    const bool is_inside = y >= 0 && y < job.height.input;
    steps[i] = is_inside ? stride : 0;
    lines[i] = is_inside ? opened(job.input) +
                               ((stretch.image * job.height.input + y) * width + HWY_MAX(origin, 0)) * stride
                         : kPadding;
  }

  for (int64_t first = 0; first < job.channels; first += kLanes) {
    const int64_t channel = HWY_MIN(first, stride - kLanes);
    const FloatVector scale =
        is_direct && epilogue.scale != nullptr ? load_floats(opened(epilogue.scale) + channel) : Set(d, 1);
    const FloatVector shift =
        is_direct && epilogue.shift != nullptr ? load_floats(opened(epilogue.shift) + channel) : Zero(d);
    FloatVector taps[9];
    OPKILN_UNROLL
    for (int i = 0; i < 9; ++i) taps[i] = Mul(load_floats(opened(job.weights) + i * stride + channel), scale);
    const float* from[kInputs];
    OPKILN_UNROLL
    for (int i = 0; i < kInputs; ++i) from[i] = lines[i] + (steps[i] != 0 ? channel : 0);
    float* to = is_direct ? opened(epilogue.result.as<float>()) + first_pixel * pixel_step + channel : sums;

    // By the tap that they take next.
    FloatVector open[kLines][3];
    OPKILN_UNROLL
    for (int line = 0; line < kLines; ++line) open[line][0] = open[line][1] = open[line][2] = shift;
    int64_t x = origin;
    const auto add_column = [&](int first_tap) HWY_ATTR __attribute__((always_inline)) {
      if (HWY_UNLIKELY(static_cast<uint64_t>(x++) >= static_cast<uint64_t>(width))) return;
      OPKILN_UNROLL
      for (int i = 0; i < kInputs; ++i) {
        const FloatVector input = load_floats(from[i]);
        from[i] += steps[i];
        OPKILN_UNROLL
        for (int line = HWY_MAX(i - 2, 0); line <= HWY_MIN(i, kLines - 1); ++line) {
          OPKILN_UNROLL
          for (int tap = first_tap; tap < 3; tap += kStride)
            open[line][tap] = MulAdd(input, taps[3 * (i - line) + tap], open[line][tap]);
        }
      }
    };
    for (int64_t pixel = kStride - 3; pixel < stretch.pixels; ++pixel) {
      add_column(0);
      if (HWY_LIKELY(pixel >= 0)) {
        OPKILN_UNROLL
        for (int line = 0; line < kLines; ++line)
          StoreU(clamp(open[line][2], low, high), d, to + line * line_step);
        to += pixel_step;
      }
      OPKILN_UNROLL
      for (int line = 0; line < kLines; ++line) {
        open[line][2] = open[line][1];
        open[line][1] = open[line][0];
        open[line][0] = shift;
      }
      if (kStride == 2) {
        add_column(1);
        open[0][2] = open[0][1];
      }
    }
    for (int line = 0; !is_direct && line < kLines; ++line) {
      finish_strip(epilogue, sums + line * line_step, false, first_pixel + line * job.width.output,
                   static_cast<int>(stretch.pixels), channel,
                   static_cast<int>(HWY_MIN(job.channels, kLanes)));
    }
  }
}

}  // namespace

int slide_along(const Depthwise& job, int64_t first, int64_t most) {
  Stretch stretch = {first / job.height.output, first % job.height.output};
  const bool takes_two = most > 1 && stretch.y + 1 < job.height.output && job.width.stride == 1 &&
                         job.height.stride == job.height.dilation;
  if constexpr (kSlides) {
    for (; stretch.x < job.width.output; stretch.x += kMostStretch) {
      stretch.pixels = HWY_MIN(job.width.output - stretch.x, kMostStretch);
      (takes_two ? slide<1, 2> : job.width.stride == 1 ? slide<1, 1> : slide<2, 1>)(job, stretch);
    }
  }
  return takes_two ? 2 : 1;
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
