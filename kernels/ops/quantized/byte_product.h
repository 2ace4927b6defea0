// Products of stacks of 8-bit matrices.
#pragma once

#include "ops/matrices/matrices.h"
#include "ops/quantized/quantized.h"

namespace opkiln {

// `zero_point` is that of A: a scalar, or one for each row.
void multiply_bytes(Context& context, const Matrices& matrices, const Tensor& zero_point,
                    const ByteWeights& weights, const PlannedEpilogue& epilogue);

// The same as a description.
void describe_byte_product(Context& context, const Matrices& matrices, const Tensor& zero_point,
                           const ByteWeights& weights, const OutputStage& stage);

}  // namespace opkiln
