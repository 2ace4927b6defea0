// The geometry of the window that convolutions and pools slide over an input of shape [N, C, spatial...].
#pragma once

#include "runtime/context.h"

namespace opkiln {

inline constexpr int kMaxSpatialAxes = 3;

struct WindowAxis {
  int64_t input = 1, output = 1;
  int64_t kernel = 1, stride = 1, dilation = 1;
  int64_t pad_before = 0, pad_after = 0;

  int64_t span() const { return (kernel - 1) * dilation + 1; }

  // The input position that tap 0 of an output position reads. It may be in the padding.
  int64_t origin(int64_t position) const { return position * stride - pad_before; }

  // The taps from `first` up to `last` fall inside the input. There may be none.
  struct Taps {
    int64_t first, last;
  };
  Taps taps_inside(int64_t position) const {
    Taps taps = {0, kernel};
    const int64_t start = origin(position);
    if (start + span() > input) taps.last = start < input ? (input - start - 1) / dilation + 1 : 0;
    if (start < 0) taps.first = (-start - 1) / dilation + 1;
    if (taps.first > taps.last) taps.first = taps.last;
    return taps;
  }
};

// Always depth, height and width: with fewer spatial axes, the first ones are of size 1.
struct Window {
  int rank = 0;
  WindowAxis axes[kMaxSpatialAxes];

  WindowAxis& spatial(int axis) { return axes[kMaxSpatialAxes - rank + axis]; }
  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  int64_t input_pixels() const { return axes[0].input * axes[1].input * axes[2].input; }
  int64_t output_pixels() const { return axes[0].output * axes[1].output * axes[2].output; }
  Shape output_shape(int64_t batch, int64_t channels) const;
};

enum class AutoPad { kExplicit, kSameUpper, kSameLower, kValid };
AutoPad auto_pad_of(const Context& context);

// Reads and checks strides, dilations and pads. `kernel` has the spatial axes only. Outputs are left at 1.
Window window_attributes(const Context& context, const Shape& input, const Shape& kernel);

// The same with output sizes, by auto_pad and ceil_mode too.
Window sliding_window(const Context& context, const Shape& input, const Shape& kernel);

}  // namespace opkiln
