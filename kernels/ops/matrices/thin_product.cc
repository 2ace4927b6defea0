#include "ops/matrices/thin_product.h"

#include <algorithm>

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
    const int rank = matrices.b.shape.rank();
    for (int64_t row = first; row < last;) {
      const int64_t i = row / matrices.rows;
      const float* a = step.open(product.a.as<const float>()) +
                       (matrices.place(matrices.a, i).number - i) * matrices.rows * matrices.depth;
      const auto* b =
          reinterpret_cast<const float*>(step.open(matrices.b.data) + matrices.place(matrices.b, i).offset);
      for (const int64_t end = std::min((i + 1) * matrices.rows, last); row < end; ++row) {
        simd::multiply_thinly(a + row * matrices.depth, b, matrices.b.strides[rank - 2] / 4,
                              matrices.b.strides[rank - 1] / 4, matrices.depth, matrices.columns,
                              step.open(sums) + row * matrices.columns);
      }
    }
    simd::finish_rows(open(step, product.epilogue).from(first, 0), step.open(sums) + first * matrices.columns,
                      last - first);
  };
  context.steps.run_parallel(matrices.batch.count() * matrices.rows,
                             matrices.depth * matrices.columns / 4 + 1, multiply_some);
}

}  // namespace opkiln
