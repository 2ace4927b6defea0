// Products of doubles and of wide integers, which have no microkernels: one tile on the compiler's own
// vectors serves them all.
#pragma once

#include <algorithm>

#include "ops/matrices/matrices.h"
#include "ops/shared/lanes.h"
#include "simd/copy.h"

namespace opkiln {

struct Multiplication {
  template <class V>
  V operator()(V a, V b) const {
    return a * b;
  }
};

// Sums a `Term` of the elements that a product would multiply.
template <class T, class Term = Multiplication>
struct PlainProduct {
  static constexpr int kRows = 5, kVectors = lanes::kVectorBytes == 64 ? 4 : 2;
  static constexpr int kLanes = lanes::kCount<T>, kColumns = kVectors * kLanes;

  // Sets `result`, which is dense.
  static void record(Context& context, const Matrices& matrices, Constancy of_b, Handle<T> result) {
    if (matrices.result.count() == 0) return;
    const int64_t panels = (matrices.columns + kColumns - 1) / kColumns;
    const int64_t size = Shape{Matrices::count(matrices.b), panels, matrices.depth, kColumns}.count();
    const Source<T> packed =
        context.memory.derive<T>(of_b, size, [=](Step step, T* to) { pack(step, matrices, to); });
    const int64_t tiles = (matrices.rows + kRows - 1) / kRows;
    context.steps.run_parallel(matrices.batch.count() * panels * tiles, 4 * matrices.depth + 16,
                               PlainProduct{matrices, packed, result, panels, tiles});
  }

  // The tiles of one panel are neighbours, so that it stays in the cache.
  void operator()(Step step, int64_t first, int64_t last) const {
    const int rank = matrices.a.shape.rank();
    const int64_t row_step = matrices.a.strides[rank - 2];
    for (int64_t i = first; i < last; ++i) {
      const int64_t row = i % tiles * kRows, panel = i / tiles % panels, matrix = i / tiles / panels;
      const int64_t rows = std::min<int64_t>(kRows, matrices.rows - row);
      const char* a = step.open(matrices.a.data) + matrices.place(matrices.a, matrix).offset;
      const char* lines[kRows];
      for (int line = 0; line < kRows; ++line)
        lines[line] = a + (row + std::min<int64_t>(line, rows - 1)) * row_step;
      const int64_t of_b = matrices.place(matrices.b, matrix).number * panels + panel;
      Sums sums[kRows];
      (rows == 1 ? multiply_tile<1>
                 : multiply_tile<kRows>)(lines, matrices.a.strides[rank - 1], matrices.depth,
                                         step.open(packed) + of_b * matrices.depth * kColumns, sums);
      T* to = step.open(result) + (matrix * matrices.rows + row) * matrices.columns + panel * kColumns;
      const int64_t columns = std::min<int64_t>(kColumns, matrices.columns - panel * kColumns);
      for (int line = 0; line < rows; ++line)
        std::memcpy(to + line * matrices.columns, &sums[line], columns * sizeof(T));
    }
  }

  Matrices matrices;
  Source<T> packed;
  Handle<T> result;
  int64_t panels, tiles;

 private:
  using Vector = lanes::Vector<T>;
  using Sums = Vector[kVectors];

  // Each matrix of B as panels of kColumns.
  static void pack(Step step, const Matrices& matrices, T* to) {
    for (int64_t number = 0; number < Matrices::count(matrices.b); ++number) {
      const View b = matrices.matrix_of_b(number);
      for (int64_t first = 0; first < matrices.columns; first += kColumns) {
        simd::copy_matrix(sizeof(T), matrices.depth, std::min<int64_t>(kColumns, matrices.columns - first),
                          {reinterpret_cast<char*>(to), kColumns * sizeof(T), sizeof(T)},
                          {step.open(b.data) + first * b.strides[1], b.strides[0], b.strides[1]});
        to += matrices.depth * kColumns;
      }
    }
  }

  template <int kUsed>
  [[gnu::flatten]] static void multiply_tile(const char* const* lines, int64_t apart, int64_t depth,
                                             const T* panel, Sums* sums) {
    Vector totals[kUsed * kVectors];
#pragma GCC unroll 20
    for (Vector& total : totals) total = Vector{};
    for (int64_t at = 0; depth > 0; --depth, at += apart, panel += kColumns) {
      // Unless they are volatile, GCC saves code by loading these anew for each row.
      Vector b[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) b[v] = reinterpret_cast<const volatile Vector*>(panel)[v];
#pragma GCC unroll 20
      for (int i = 0; i < kUsed * kVectors; ++i) {
        const T a = *reinterpret_cast<const T*>(lines[i / kVectors] + at);
        totals[i] += Term()(lanes::At<Vector>::splat(a), b[i % kVectors]);
      }
    }
#pragma GCC unroll 20
    for (int i = 0; i < kUsed * kVectors; ++i) sums[i / kVectors][i % kVectors] = totals[i];
  }
};

}  // namespace opkiln
