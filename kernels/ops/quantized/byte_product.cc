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

// What makes a product quicker, if its weights are known.
struct Traits {
  bool are_symmetric = false;
  simd::Outliers outliers;
};

simd::ByteMatrix matrix_of(Step step, const View& b, const ByteWeights& weights) {
  return {step.open(b.data.as<uint8_t>()), weights.is_signed, b.strides[0], b.strides[1],
          step.open(weights.zero_points)};
}

Traits traits_of(Context& context, const Matrices& matrices, const ByteWeights& weights) {
  if (weights.constancy != Constancy::kWeight || Matrices::count(matrices.b) != 1) return {};
  const auto inspect = [=](Step step, Traits* traits) {
    const simd::ByteMatrix b = matrix_of(step, matrices.matrix_of_b(0), weights);
    *traits = {true, simd::Outliers::of(b, matrices.depth, matrices.columns)};
    for (int64_t n = 0; n < matrices.columns; ++n) traits->are_symmetric &= b.signed_zero_point(n) == 0;
  };
  // Packed, as later sessions no longer have the weights to look at.
  const Source<Traits> traits = context.memory.pack<Traits>(Constancy::kWeight, 1, inspect);
  return context.memory.once([=](Step step, Arena&) { return *step.open(traits); });
}

}  // namespace

void multiply_bytes(Context& context, const Matrices& matrices, const Tensor& zero_point,
                    const ByteWeights& weights, const PlannedEpilogue& epilogue) {
  if (matrices.result.count() == 0) return;
  const Traits traits = traits_of(context, matrices, weights);
  const simd::Outliers outliers = traits.outliers;
  const simd::ByteProducts products = outliers.products();
  const int64_t words = products.packed_size(matrices.depth, matrices.columns);
  const int64_t count = Matrices::count(matrices.b);
  const int64_t further = outliers.list_size(matrices.columns);
  const auto pack = [=](Step step, float* to) {
    for (int64_t i = 0; i < count; ++i)
      products.pack(matrix_of(step, matrices.matrix_of_b(i), weights), matrices.depth, matrices.columns,
                    to + i * words);
    outliers.take(to, matrices.depth, matrices.columns, reinterpret_cast<int32_t*>(to + words));
  };
  const bool has_row_ends = !traits.are_symmetric || zero_point.count() != 1;
  PlannedProduct first = {.a = matrices.a.data,
                          .rows = matrices.rows,
                          .row_step = matrices.depth,
                          .run_length = products.words(matrices.depth),
                          .b = context.memory.pack<float>(weights.constancy, count * words + further, pack),
                          .columns = matrices.columns,
                          .add_row_ends = has_row_ends ? simd::add_row_ends : nullptr,
                          .epilogue = epilogue};
  if (further != 0) first.outliers = (first.b + words).as<const int32_t>();
  const bool is_signed = zero_point.type == kInt8;
  if (!has_row_ends)
    first.a_zero_point =
        shifted(context, zero_point, (is_signed ? 128 : 0) - (products.takes_signed ? 128 : 0));
  if (has_row_ends || products.per_word != 4 || is_signed != products.takes_signed ||
      matrices.depth % 4 != 0 || !matrices.a.lies(Layout::kPlain)) {
    first.a = stage_rows(context, matrices.a, zero_point, products);
    first.row_step = products.row_bytes(matrices.depth);
  }
  multiply_stacks(context, matrices, first, words, products.multiply);
}

void describe_byte_product(Context& context, const Matrices& matrices, const Tensor& zero_point,
                           const ByteWeights& weights, const OutputStage& stage) {
  describe_product(context, "8-bit product", stage, [=](Context& later, const PlannedEpilogue& epilogue) {
    multiply_bytes(later, matrices, zero_point, weights, epilogue);
  });
}

}  // namespace opkiln
