#pragma once

#include <cstdint>

namespace opkiln {

// One axis of the window that a convolution or a pool slides over its input.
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

}  // namespace opkiln
