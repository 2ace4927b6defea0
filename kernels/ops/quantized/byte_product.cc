#include "ops/quantized/byte_product.h"

#include "simd/byte_gemm.h"

namespace opkiln {
namespace {

// Gives the rows of A the form that the products read. `zero_point` is a scalar, or has one for each row.
Source<char> stage_rows(Context& context, const View& a, Tensor zero_point,
                        const simd::ByteProducts& products) {
  if (zero_point.rank() == 1) zero_point.shape.push(1);
  const int last = a.shape.rank() - 1;
  const int64_t depth = a.shape[last], rows = a.shape.count(0, last), size = products.row_bytes(depth);
  const View zeros = zero_point.view().broadcast_to(a.shape);
  require(zero_point.shape.back() == 1, "A needs one zero point, or one for each row");
  const Handle<char> staged = context.memory.temporary<char>(Shape{rows, size}.count());
  const auto stage = [=, is_signed = zero_point.type == kInt8](Step step, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) {
      const auto *from = step.open(a.data.as<uint8_t>()), *zero = step.open(zeros.data.as<uint8_t>());
      for (int64_t axis = last - 1, rest = row; rest != 0; rest /= a.shape[axis--]) {
        from += rest % a.shape[axis] * a.strides[axis];
        zero += rest % a.shape[axis] * zeros.strides[axis];
      }
      products.stage(from, {depth, a.strides[last]}, is_signed,
                     is_signed ? static_cast<int8_t>(*zero) : *zero, step.open(staged) + row * size);
    }
  };
  context.steps.run_parallel(rows, depth / 8 + 32, stage);
  return staged;
}

}  // namespace

void multiply_bytes(Context& context, const Matrices& matrices, const Tensor& zero_point,
                    const ByteWeights& weights, const simd::Epilogue& epilogue) {
  if (matrices.result.count() == 0) return;
  const simd::ByteProducts products = simd::ByteProducts::best();
  const int64_t words = products.packed_size(matrices.depth, matrices.columns);
  const int64_t count = Matrices::count(matrices.b);
  const auto pack = [=](Step step, float* to) {
    for (int64_t i = 0; i < count; ++i) {
      const View b = matrices.matrix_of_b(i);
      products.pack({step.open(b.data.as<uint8_t>()), weights.is_signed, b.strides[0], b.strides[1],
                     step.open(weights.zero_points)},
                    matrices.depth, matrices.columns, to + i * words);
    }
  };
  const simd::Product first = {.a = stage_rows(context, matrices.a, zero_point, products),
                               .rows = matrices.rows,
                               .row_step = products.row_bytes(matrices.depth),
                               .run_length = products.words(matrices.depth),
                               .b = context.memory.derive<float>(weights.constancy, count * words, pack),
                               .columns = matrices.columns,
                               .has_row_ends = true,
                               .epilogue = epilogue};
  multiply_stacks(context, matrices, first, words, products.multiply);
}

}  // namespace opkiln
