// The geometry of Resize and Upsample: which place in the input each place in the output shows.
#pragma once

#include "runtime/context.h"

namespace opkiln {

struct ResizedAxis {
  // In the order of coordinate_transformation_mode's options.
  enum Mapping { kHalfPixel, kSymmetric, kPytorch, kCorners, kAsymmetric, kTensorFlow, kCrop };

  Mapping mapping;
  int64_t from, to;  // The sizes of the input and the output.
  float scale;
  float start, end;  // The region to crop, as fractions.

  bool is_unchanged() const { return from == to && scale == 1 && start == 0 && end == 1; }

  // In float, so that ties fall as they do in ONNX Runtime. It may lie outside the input.
  float source(int64_t position) const;

  // source(), but at most one element outside.
  float bounded_source(int64_t position) const;
};

struct Resizing {
  Shape shape;  // Of the output.
  ResizedAxis axes[kMaxRank];
};

// Reads the node's scales, sizes and region. `legacy` stands for Upsample and for Resize before opset 11.
Resizing resizing_of(Context& context, bool legacy);

// Sets the elements of `y` that a crop takes from outside the input to the one at `value`.
void extrapolate(Context& context, const Resizing& resizing, const View& y, Source<void> value);

}  // namespace opkiln
