#include "ops/matrices/matrices.h"

#include <utility>

#include "base/failure.h"

namespace opkiln {
namespace {

void pack_matrix(Step step, const View& b, float* packed) {
  simd::pack(step.open(b.data.as<float>()), b.strides[0] / 4, b.strides[1] / 4, 0, b.shape[0], b.shape[0],
             b.shape[1], packed);
}

// With a single B, the matrices of A are one.
void multiply_as_one(Context& context, const Matrices& matrices, PlannedProduct product,
                     void (*multiply)(Step, const simd::Product&)) {
  product.rows *= matrices.batch.count();
  context.steps.run([=](Step step) { multiply(step, open(step, product)); });
}

}  // namespace

Matrices::Place Matrices::place(const View& stack, int64_t index) const {
  Place place = {0, 0};
  int64_t inner = 1;
  for (int axis = stack.shape.rank() - 3, of_batch = batch.rank() - 1; axis >= 0;
       index /= batch[of_batch--], --axis) {
    const int64_t position = stack.shape[axis] == 1 ? 0 : index % batch[of_batch];
    place.offset += position * stack.strides[axis];
    place.number += position * inner;
    inner *= stack.shape[axis];
  }
  return place;
}

View Matrices::matrix_of_b(int64_t number) const {
  const int rank = b.shape.rank();
  View matrix = {b.data, b.element_size, b.shape.slice(rank - 2, rank), b.strides.slice(rank - 2, rank)};
  for (int axis = rank - 3; axis >= 0; number /= b.shape[axis--])
    matrix.data += number % b.shape[axis] * b.strides[axis];
  return matrix;
}

Matrices matrices_of(View a, View b) {
  const bool a_is_vector = a.shape.rank() == 1;
  const bool b_is_vector = b.shape.rank() == 1;
  for (Shape* axes : {&a.shape, &a.strides}) {
    if (a_is_vector) axes->insert(0, 1);
  }
  for (Shape* axes : {&b.shape, &b.strides}) {
    if (b_is_vector) axes->push(1);
  }
  const int a_batch = a.shape.rank() - 2;
  const int b_batch = b.shape.rank() - 2;
  if (a_batch < 0 || b_batch < 0 || a.shape.back() != b.shape[b_batch]) {
    fail("cannot multiply %s by %s", a.shape.text().chars, b.shape.text().chars);
  }
  const Shape batch = broadcast(a.shape.slice(0, a_batch), b.shape.slice(0, b_batch));
  Matrices matrices = {a, b, batch, batch, a.shape[a_batch], a.shape.back(), b.shape.back()};
  if (!a_is_vector) matrices.result.push(matrices.rows);
  if (!b_is_vector) matrices.result.push(matrices.columns);
  return matrices;
}

View transposed(View view) {
  const int last = view.shape.rank() - 1;
  if (last < 1) return view;
  std::swap(view.shape[last - 1], view.shape[last]);
  std::swap(view.strides[last - 1], view.strides[last]);
  return view;
}

void multiply_stacks(Context& context, const Matrices& matrices, const PlannedProduct& first,
                     int64_t packed_words, void (*multiply)(Step, const simd::Product&)) {
  const int64_t count = matrices.batch.count();
  if (Matrices::count(matrices.b) == 1) return multiply_as_one(context, matrices, first, multiply);
  // Threads take whole products if there are enough to go round.
  const bool whole = count >= 2 * context.steps.threads();
  const auto multiply_some = [=](Step step, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      simd::Product product = open(step, first);
      product.a = static_cast<const char*>(product.a) +
                  matrices.place(matrices.a, i).number * first.rows * first.row_step;
      product.b += matrices.place(matrices.b, i).number * packed_words;
      product.epilogue = product.epilogue.from(i * first.rows, 0);
      multiply(step, product);
    }
  };
  if (whole) return context.steps.run_parallel(count, first.rows * packed_words / 8, multiply_some);
  context.steps.run([=](Step step) { multiply_some(step, 0, count); });
}

PlannedProduct float_product(Context& context, const Matrices& matrices, const PlannedEpilogue& epilogue) {
  View a = matrices.a;
  if (!a.lies(Layout::kPlain)) {
    a = view_of(context.memory.temporary<float>(a.shape.count()), sizeof(float), a.shape);
    context.steps.copy(a, matrices.a);
  }
  return {.a = a.data,
          .rows = matrices.rows,
          .row_step = 4 * matrices.depth,
          .run_length = matrices.depth,
          .columns = matrices.columns,
          .epilogue = epilogue};
}

void multiply_by_matrix(Context& context, const Matrices& matrices, Constancy of_b,
                        const PlannedEpilogue& epilogue) {
  if (matrices.result.count() == 0) return;
  PlannedProduct product = float_product(context, matrices, epilogue);
  product.b =
      context.memory.pack<float>(of_b, simd::packed_size(matrices.depth, matrices.columns),
                                 [b = matrices.b](Step step, float* to) { pack_matrix(step, b, to); });
  multiply_as_one(context, matrices, product, simd::multiply);
}

void multiply_floats(Context& context, const Matrices& matrices, Constancy of_b,
                     const PlannedEpilogue& epilogue) {
  if (matrices.b.shape.rank() == 2) return multiply_by_matrix(context, matrices, of_b, epilogue);
  if (matrices.result.count() == 0) return;
  PlannedProduct first = float_product(context, matrices, epilogue);
  const int64_t words = simd::packed_size(matrices.depth, matrices.columns),
                count = Matrices::count(matrices.b);
  first.b = context.memory.pack<float>(of_b, count * words, [=](Step step, float* to) {
    step.parallel_for(count, words, [&](Step, int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) pack_matrix(step, matrices.matrix_of_b(i), to + i * words);
    });
  });
  multiply_stacks(context, matrices, first, words, simd::multiply);
}

}  // namespace opkiln
