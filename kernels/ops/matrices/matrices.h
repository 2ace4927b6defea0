// MatMul's shapes: stacks of matrices that broadcast against each other.
#pragma once

#include "ops/matrices/output_stage.h"

namespace opkiln {

struct Matrices {
  View a;       // [batch..., rows, depth]
  View b;       // [batch..., depth, columns], with its own batch axes only.
  Shape batch;  // Of the result.
  Shape result;
  int64_t rows, depth, columns;

  // The byte offset in `stack` of the matrix for one of the result's, and the number of that matrix.
  struct Place {
    int64_t offset, number;
  };
  Place place(const View& stack, int64_t index) const;
  // B's matrix of that number.
  View matrix_of_b(int64_t number) const;
  static int64_t count(const View& stack) { return stack.shape.count(0, stack.shape.rank() - 2); }
};

// A vector counts as a row of A or a column of B, and leaves no axis in the result.
Matrices matrices_of(View a, View b);

// Swaps the last two axes of a matrix or a stack; leaves a vector as it is.
View transposed(View view);

// Records the product of each pair. A is dense, with rows `first.row_step` apart, and each B has
// `packed_words`.
void multiply_stacks(Context& context, const Matrices& matrices, const PlannedProduct& first,
                     int64_t packed_words, void (*multiply)(Step, const simd::Product&));

// The A side of a product of floats, which is copied first if it is not dense.
PlannedProduct float_product(Context& context, const Matrices& matrices, const PlannedEpilogue& epilogue);

// Record the products of float matrices, however they lie. A constant B may be from Inputs::to_pack. The
// first takes a B of two axes, and the second any.
void multiply_by_matrix(Context& context, const Matrices& matrices, Constancy of_b,
                        const PlannedEpilogue& epilogue);
void multiply_floats(Context& context, const Matrices& matrices, Constancy of_b,
                     const PlannedEpilogue& epilogue);

struct MatricesWork : ProductWork {
  static constexpr Kinds kKinds = Kind::kMatrices;

  Matrices matrices;
  Constancy of_b;
};

template <auto kMultiply = multiply_floats>
void describe_float_product(Context& context, const Matrices& matrices, Constancy of_b,
                            const OutputStage& stage) {
  const auto lower = [](Context& later, const Description& self) {
    const auto& work = static_cast<const MatricesWork&>(self);
    kMultiply(later, work.matrices, work.of_b, work.stage.epilogue);
  };
  context.steps.describe(
      MatricesWork{{{Description::Kind::kMatrices, "product", lower}, stage}, matrices, of_b});
}

}  // namespace opkiln
