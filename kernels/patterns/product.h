// What the patterns share that let a MatMul or a Gemm read its second operand as the model stores it.
#pragma once

#include "ops/matrices/matrices.h"
#include "patterns/match.h"

namespace opkiln {

// A × B + bias, where B is the replacement's input 1 with its axes in `order`, if that has any.
struct ProductOf {
  enum Input { kA, kB, kBias, kScale, kZeroPoint, kInputs };

  // Whether the match starts at such a product of floats.
  bool begin(Match& match);

  // Looks through a Transpose that makes B.
  void untranspose(Match& match);

  void replace(Match& match, const char* name, void (*kernel)(Context&)) const;

  ValueId inputs[kInputs] = {};
  Shape order;
};

// For the replacement's kernel. `b` is input 1, in whichever form it is to be read.
Matrices matrices_with(Context& context, const Tensor& b);

// Makes output 0, with the bias.
OutputStage output_stage_of(Context& context, const Matrices& matrices);

// Two nodes may share what they pack of one weight, if they agree in this.
struct Orientation {
  static Orientation of(const View& b) { return {b.strides[0], b.strides[1]}; }

  int64_t row_stride, column_stride;
};

}  // namespace opkiln
