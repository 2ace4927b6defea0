// Products of doubles and of wide integers, which have no microkernels: one tile on the compiler's own
// vectors serves them all.
#pragma once

#include <algorithm>

#include "ops/matrices/matrices.h"
#include "ops/shared/lanes.h"

namespace opkiln {

template <class T>
struct PlainProduct {
  static constexpr int kRows = 4, kLanes = lanes::kCount<T>, kColumns = 2 * kLanes;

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
      multiply_tile(lines, matrices.a.strides[rank - 1], step.open(packed) + of_b * matrices.depth * kColumns,
                    sums);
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
  struct Sums {
    Vector left, right;
  };

  // Each matrix of B as panels of kColumns.
  static void pack(Step step, const Matrices& matrices, T* to) {
    for (int64_t number = 0; number < Matrices::count(matrices.b); ++number) {
      const View b = matrices.matrix_of_b(number);
      for (int64_t first = 0; first < matrices.columns; first += kColumns) {
        const int64_t columns = std::min<int64_t>(kColumns, matrices.columns - first), apart = b.strides[1];
        for (int64_t k = 0; k < matrices.depth; ++k, to += kColumns) {
          const char* from = step.open(b.data) + k * b.strides[0] + first * apart;
          for (int64_t n = 0; n < columns; ++n) to[n] = *reinterpret_cast<const T*>(from + n * apart);
        }
      }
    }
  }

  [[gnu::flatten]] void multiply_tile(const char* const* lines, int64_t apart, const T* panel,
                                      Sums* sums) const {
    Vector left0 = {}, right0 = {}, left1 = {}, right1 = {}, left2 = {}, right2 = {}, left3 = {}, right3 = {};
    const char *line0 = lines[0], *line1 = lines[1], *line2 = lines[2], *line3 = lines[3];
    for (int64_t k = matrices.depth, at = 0; k > 0; --k, at += apart, panel += kColumns) {
      const Vector b_left = lanes::At<Vector>{0}.load(panel), b_right = lanes::At<Vector>{kLanes}.load(panel);
      const auto add = [&](const char* line, Vector& left, Vector& right) {
        const T a = *reinterpret_cast<const T*>(line + at);
        left += a * b_left;
        right += a * b_right;
      };
      add(line0, left0, right0);
      add(line1, left1, right1);
      add(line2, left2, right2);
      add(line3, left3, right3);
    }
    sums[0] = {left0, right0};
    sums[1] = {left1, right1};
    sums[2] = {left2, right2};
    sums[3] = {left3, right3};
  }
};

}  // namespace opkiln
