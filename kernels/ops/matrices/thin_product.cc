#include "ops/matrices/thin_product.h"

#include "simd/thin_products.h"

namespace opkiln {

bool is_thin(const Matrices& matrices, Constancy of_b) {
  const int last = matrices.b.shape.rank() - 1;
  return of_b == Constancy::kVariable && matrices.result.count() != 0 &&
         matrices.batch.count() * matrices.rows <= simd::kMostThinRows * Matrices::count(matrices.b) &&
         (matrices.b.strides[last] == 4 || matrices.b.strides[last - 1] == 4);
}

void multiply_unpacked(Context& context, const Matrices& matrices, const PlannedEpilogue& epilogue) {
  const PlannedProduct product = float_product(context, matrices, epilogue);
  const Handle<float> sums = context.memory.temporary<float>(matrices.result.count());
  const auto multiply_some = [=](Step step, int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t i = row / matrices.rows;
      const int64_t a_row = matrices.place(matrices.a, i).number * matrices.rows + row % matrices.rows;
      const View b = matrices.matrix_of_b(matrices.place(matrices.b, i).number);
      simd::multiply_thinly(step.open(product.a.as<const float>()) + a_row * matrices.depth,
                            step.open(b.data.as<float>()), b.strides[0] / 4, b.strides[1] / 4, matrices.depth,
                            matrices.columns, step.open(sums) + row * matrices.columns);
    }
    simd::finish_rows(open(step, product.epilogue).from(first, 0), step.open(sums) + first * matrices.columns,
                      last - first);
  };
  context.steps.run_parallel(matrices.batch.count() * matrices.rows,
                             matrices.depth * matrices.columns / 4 + 1, multiply_some);
}

}  // namespace opkiln
