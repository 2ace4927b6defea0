#include "ops/matrices/matrices.h"

#include <utility>

#include "base/failure.h"
#include "simd/thin_products.h"

namespace opkiln {
namespace {

void multiply_unpacked(Context& context, const Matrices& matrices, const PlannedProduct& product) {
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
  if (Matrices::count(matrices.b) == 1) {
    PlannedProduct all = first;
    all.rows *= count;
    return context.steps.run([=](Step step) { multiply(step, open(step, all)); });
  }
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

void multiply_floats(Context& context, const Matrices& matrices, Constancy of_b,
                     const PlannedEpilogue& epilogue) {
  if (matrices.result.count() == 0) return;
  PlannedProduct first = float_product(context, matrices, epilogue);
  const int last = matrices.b.shape.rank() - 1;
  if (of_b == Constancy::kVariable &&
      matrices.batch.count() * matrices.rows <= simd::kMostThinRows * Matrices::count(matrices.b) &&
      (matrices.b.strides[last] == 4 || matrices.b.strides[last - 1] == 4)) {
    return multiply_unpacked(context, matrices, first);
  }
  const int64_t words = simd::packed_size(matrices.depth, matrices.columns);
  const int64_t count = Matrices::count(matrices.b);
  first.b = context.memory.pack<float>(of_b, count * words, [=](Step step, float* to) {
    step.parallel_for(count, words, [&](Step, int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) {
        const View b = matrices.matrix_of_b(i);
        simd::pack(step.open(b.data.as<float>()), b.strides[0] / 4, b.strides[1] / 4, 0, matrices.depth,
                   matrices.depth, matrices.columns, to + i * words);
      }
    });
  });
  multiply_stacks(context, matrices, first, words, simd::multiply);
}

void describe_float_product(Context& context, const Matrices& matrices, Constancy of_b,
                            const OutputStage& stage) {
  describe_product(context, "product", stage, [=](Context& later, const PlannedEpilogue& epilogue) {
    multiply_floats(later, matrices, of_b, epilogue);
  });
}

}  // namespace opkiln
