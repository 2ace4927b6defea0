#include "ops/convolution/margins.h"

#include <algorithm>

namespace opkiln {
namespace {

// Below this a copy of the input costs less than two more products.
constexpr int64_t kLeastUncopiedBytes = 64 << 10;

// Where the outputs of a long signal stop and start again to read its padding. Between those it needs no
// copy. For any other input, all outputs come before the first.
struct Margins {
  int64_t first, last;
};
Margins margins_of(const Convolution& convolution) {
  const WindowAxis& axis = convolution.window.axes[2];
  const Margins margins = {
      (std::max<int64_t>(axis.pad_before, 0) + axis.stride - 1) / axis.stride,
      std::min((axis.input + axis.pad_before - axis.span()) / axis.stride + 1, axis.output)};
  const bool applies =
      convolution.batch() == 1 && convolution.window.rank == 1 &&
      convolution.input.lies(Layout::kChannelsLast) &&
      (margins.last - margins.first - 1) * convolution.input.strides[4] >= kLeastUncopiedBytes;
  return applies ? margins : Margins{axis.output, axis.output};
}

}  // namespace

bool has_margins(const Convolution& convolution) {
  const Margins margins = margins_of(convolution);
  return margins.first != margins.last;
}

void convolve_with_margins(Context& context, const Convolution& convolution,
                           const PlannedEpilogue& epilogue) {
  const Source<float> packed = packed_filters(context, convolution);
  const Margins margins = margins_of(convolution);
  int64_t first = 0;
  for (const int64_t last : {margins.first, margins.last, convolution.window.axes[2].output}) {
    Convolution part = convolution;
    WindowAxis& axis = part.window.axes[2];
    axis.pad_before -= first * axis.stride;
    axis.output = last - first;
    convolve(context, part, packed, epilogue.from(first, 0));
    first = last;
  }
}

}  // namespace opkiln
