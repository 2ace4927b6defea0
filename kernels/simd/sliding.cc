#include "simd/sliding.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Some pixels of one or two neighbouring lines of the result.
struct Stretch {
  int64_t image, y, x, pixels;
};
constexpr int kMostStretch = 64;

// Where a stretch's sums go. The two usual epilogues need no pass of their own.
struct Sink {
  enum Kind { kFloats, kBytes, kBuffer };

  HWY_INLINE Sink(const Depthwise& job, const Stretch& stretch)
      : epilogue(job.epilogue),
        kind(job.channels < kLanes                                 ? kBuffer
             : is_common(epilogue) && epilogue.residual == nullptr ? kFloats
             : is_requantization(epilogue)                         ? kBytes
                                                                   : kBuffer),
        bounds(bounds_of(kind == kBuffer ? Epilogue() : epilogue)),
        first_pixel((stretch.image * job.height.output + stretch.y) * job.width.output + stretch.x),
        pixel_step(kind == kBuffer ? 4 * kLanes : epilogue.row_stride * (kind == kBytes ? 1 : 4)),
        line_step((kind == kBuffer ? kMostStretch : job.width.output) * pixel_step) {}

  // A parameter for these channels, if this kind applies it.
  HWY_INLINE FloatVector parameter(Kind user, const float* list, int64_t channel, float otherwise) const {
    return kind == user && list != nullptr ? load_floats(list + channel) : Set(Floats(), otherwise);
  }

  const Epilogue& epilogue;
  const Kind kind;
  const Bounds bounds;
  const int64_t first_pixel, pixel_step, line_step;  // The steps are in bytes.
};

// With all taps in registers, each input is loaded once and added to every sum that it belongs to.
template <int kSide, int kStride, int kLines>
HWY_NOINLINE void slide(const Depthwise& job, const Stretch& stretch) {
  constexpr int kInputs = kLines + kSide - 1, kOpen = (kSide - 1) / kStride + 1;
  HWY_ALIGN static constexpr float kPadding[kLanes] = {};
  const Floats d;
  const Sink sink(job, stretch);
  const Epilogue& epilogue = job.epilogue;
  const int64_t stride = job.pixel_stride, width = job.width.input, origin = job.width.origin(stretch.x);
  const int64_t pixels = stretch.pixels;
  const Epilogue rounding = {.zero_point = epilogue.zero_point};
  HWY_ALIGN float buffer[kLines * kMostStretch * kLanes];
  const float* lines[kInputs];
  int64_t steps[kInputs];
  for (int i = 0; i < kInputs; ++i) {
    const int64_t y = job.height.origin(stretch.y) + i * job.height.dilation;
    const bool is_inside = y >= 0 && y < job.height.input;
    steps[i] = is_inside ? stride : 0;
    lines[i] =
        is_inside ? job.input + ((stretch.image * job.height.input + y) * width + HWY_MAX(origin, 0)) * stride
                  : kPadding;
  }

  for (int64_t first = 0; first < job.channels; first += kLanes) {
    // Floats are scaled in the taps. The sums of bytes are exact, and must stay so until the end.
    const int64_t channel = HWY_MIN(first, stride - kLanes);
    const FloatVector tap_scale = sink.parameter(Sink::kFloats, epilogue.scale, channel, 1);
    const FloatVector start = sink.parameter(Sink::kFloats, epilogue.shift, channel, 0);
    const FloatVector bias = ConvertTo(
        d, BitCast(Ints(), sink.parameter(Sink::kBytes, reinterpret_cast<const float*>(epilogue.integer_bias),
                                          channel, 0)));
    const FloatVector scale = sink.parameter(Sink::kBytes, epilogue.scale, channel, 1);
    const FloatVector shift = sink.parameter(Sink::kBytes, epilogue.shift, channel, 0);
    FloatVector taps[kSide][kSide];
    const float* weights = job.weights + channel;
    OPKILN_UNROLL
    for (int i = 0; i < kSide; ++i) {
      OPKILN_UNROLL
      for (int tap = 0; tap < kSide; ++tap, advance(weights, stride))
        taps[i][tap] = Mul(load_floats(weights), tap_scale);
    }
    const float* from[kInputs];
    OPKILN_UNROLL
    for (int i = 0; i < kInputs; ++i) from[i] = lines[i] + (steps[i] != 0 ? channel : 0);
    uint8_t* to = sink.kind == Sink::kBuffer
                      ? reinterpret_cast<uint8_t*>(buffer)
                      : static_cast<uint8_t*>(epilogue.result) + sink.first_pixel * sink.pixel_step +
                            channel * (sink.kind == Sink::kBytes ? 1 : 4);

    // The sums of neighbouring pixels, youngest first.
    FloatVector open[kLines][kOpen];
    OPKILN_UNROLL
    for (int i = 0; i < kLines * kOpen; ++i) open[i / kOpen][i % kOpen] = start;
    int64_t x = origin;
    const auto add_column = [&](int first_tap) HWY_ATTR __attribute__((always_inline)) {
      if (HWY_UNLIKELY(static_cast<uint64_t>(x++) >= static_cast<uint64_t>(width))) return;
      OPKILN_UNROLL
      for (int i = 0; i < kInputs; ++i) {
        const FloatVector input = load_floats(from[i]);
        from[i] += steps[i];
        OPKILN_UNROLL
        for (int line = HWY_MAX(i + 1 - kSide, 0); line <= HWY_MIN(i, kLines - 1); ++line) {
          OPKILN_UNROLL
          for (int tap = first_tap; tap < kSide; tap += kStride)
            open[line][tap / kStride] = MulAdd(input, taps[i - line][tap], open[line][tap / kStride]);
        }
      }
    };
    const auto store = [&](FloatVector sum, uint8_t * place) HWY_ATTR __attribute__((always_inline)) {
      const auto& [low, high] = sink.bounds;
      if (sink.kind != Sink::kBytes) return StoreU(clamp(sum, low, high), d, reinterpret_cast<float*>(place));
      StoreU(to_bytes(rounding, clamp(MulAdd(Add(sum, bias), scale, shift), low, high)), Bytes(), place);
    };
    for (int64_t pixel = 1 - kOpen; pixel < pixels; ++pixel) {
      add_column(0);
      if (HWY_LIKELY(pixel >= 0)) {
        OPKILN_UNROLL
        for (int line = 0; line < kLines; ++line) store(open[line][kOpen - 1], to + line * sink.line_step);
        to += sink.pixel_step;
      }
      if (kStride == 2) add_column(1);
      OPKILN_UNROLL
      for (int line = 0; line < kLines; ++line) {
        OPKILN_UNROLL
        for (int age = kOpen - 1; age > 0; --age) open[line][age] = open[line][age - 1];
        open[line][0] = start;
      }
    }
    for (int line = 0; sink.kind == Sink::kBuffer && line < kLines; ++line) {
      finish_column(epilogue, buffer + line * kMostStretch * kLanes, false,
                    sink.first_pixel + line * job.width.output, static_cast<int>(pixels), channel,
                    static_cast<int>(HWY_MIN(job.channels, kLanes)));
    }
  }
}

}  // namespace

int slide_along(const Depthwise& job, int64_t first, int64_t most) {
  Stretch stretch = {first / job.height.output, first % job.height.output};
  const bool is_small = job.width.kernel == 3, skips = job.width.stride == 2;
  const bool takes_two = is_small && !skips && most > 1 && stretch.y + 1 < job.height.output &&
                         job.height.stride == job.height.dilation;
  if constexpr (kSlides) {
    const auto kernel = takes_two  ? slide<3, 1, 2>
                        : is_small ? (skips ? slide<3, 2, 1> : slide<3, 1, 1>)
                        : skips    ? slide<5, 2, 1>
                                   : slide<5, 1, 1>;
    for (; stretch.x < job.width.output; stretch.x += kMostStretch) {
      stretch.pixels = HWY_MIN(job.width.output - stretch.x, kMostStretch);
      kernel(job, stretch);
    }
  }
  return takes_two ? 2 : 1;
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
