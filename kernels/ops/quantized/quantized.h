// What the products and convolutions of 8-bit tensors share.
#pragma once

#include "ops/elementwise/elementwise.h"
#include "ops/matrices/output_stage.h"

namespace opkiln {

// The zero point in input `index` for values of `type`: a scalar zero if the input is absent.
Tensor zero_point_of(Context& context, int index, ElementType type);

// A single zero point, once `shift` has been added to all elements.
Source<int32_t> shifted(Context& context, const Tensor& zero_point, int shift);

// A weight matrix, or a filter bank, with a zero point for each of its columns.
struct ByteWeights {
  bool is_signed;
  Source<int32_t> zero_points;
  Constancy constancy;  // Of both.

  int at(Step step, const char* weight, int64_t column) const {
    return (is_signed ? static_cast<int8_t>(*weight) : static_cast<uint8_t>(*weight)) -
           step.open(zero_points)[column];
  }
};
ByteWeights byte_weights(Context& context, int index, int zero_point_index, int64_t columns);

// A bias of int32 with an entry for each column; null if input `index` is absent.
Source<int32_t> integer_bias(Context& context, int index, int64_t columns);

// How a result becomes bytes.
struct Requantization {
  // Reads the scale in input `index`, and the zero point in the next.
  static Requantization read(Context& context, int index);

  void apply(Context& context, OutputStage& stage) const;

  float factor;
  int32_t zero_point;
};

// For a product of bytes that stand for floats, by the scales in two inputs, with an optional bias in a
// third. Makes output 0.
OutputStage dequantizing_stage(Context& context, const Shape& shape, Layout layout, int64_t columns,
                               std::array<int, 3> inputs);

}  // namespace opkiln
