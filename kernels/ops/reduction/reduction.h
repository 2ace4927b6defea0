// Reductions over any axes of a tensor in either layout.
#pragma once

#include "base/vectorize.h"
#include "ops/shared/lanes.h"
#include "runtime/context.h"
#include "types/convert.h"

namespace opkiln {

// A reducer combines `term(x, center)` of all elements, starting from its identity. The center is a second
// input that lies as the result does, such as the mean for a variance.
struct Sum {
  static constexpr auto kCombine = lanes::kPlus;
  template <class T>
  static constexpr T kIdentity = 0;

  template <class V>
  static V term(V x, V /*center*/) {
    return x;
  }
};

struct SumOfSizes : Sum {
  template <class V>
  static V term(V x, V /*center*/) {
    return x > 0 ? x : -x;
  }
};

struct SumOfSquares : Sum {
  template <class V>
  static V term(V x, V /*center*/) {
    return x * x;
  }
};

struct Greatest : Sum {
  static constexpr auto kCombine = lanes::kGreater;
  template <class T>
  static constexpr T kIdentity = lanes::kLowest<T>;
};

// Takes operand 1 into operand 0. Operand 2 is the center.
template <class T, class Reducer>
[[gnu::flatten]] void reduce_plane(const Plane& shared) {
  // Few enough rows for the prefetcher to follow them all.
  constexpr int64_t kBand = 8;
  constexpr int64_t kShortRow = 3;
  constexpr T kIdentity = Reducer::template kIdentity<T>;
  constexpr auto kCombine = Reducer::kCombine;
  const Plane plane = shared;
  if (plane.is_dense<T>(1) && plane.is_repeated(0) && plane.columns > kShortRow) {
    for (int64_t row = 0; row < plane.rows; ++row) {
      const T* x = plane.row<T>(1, row);
      const T center = *plane.row<T>(2, row);
      const auto term = [&](auto at) { return Reducer::term(at.load(x), at.splat(center)); };
      T& y = *plane.row<T>(0, row);
      y = kCombine(y, lanes::fold(plane.columns, kIdentity, kCombine, term));
    }
  } else if (lanes::kHasVectors<T> && plane.is_dense<T>(1) && plane.is_dense<T>(0) &&
             plane.operands[0].row_step == 0) {
    T* y = plane.row<T>(0, 0);
    const T* centers = plane.row<T>(2, 0);
    for (int64_t first = 0; first < plane.rows; first += kBand) {
      const int64_t last = lanes::kLesser(first + kBand, plane.rows);
      lanes::fold_rows(
          plane.columns, kIdentity,
          [&](const auto& visit) {
            for (int64_t row = first; row < last; ++row) visit(plane.row<T>(1, row));
          },
          [&](auto at, auto so_far, const T* x) {
            return kCombine(so_far, Reducer::term(at.load(x), at.load(centers)));
          },
          [&](auto at, auto band) { at.store(y, kCombine(at.load(y), band)); });
    }
  } else {
    // Short rows are cheaper to walk down than along.
    const bool down = plane.columns <= kShortRow;
    const auto along = down ? &Plane::Operand::row_step : &Plane::Operand::column_step;
    const auto across = down ? &Plane::Operand::column_step : &Plane::Operand::row_step;
    const Plane::Operand &results = plane.operands[0], &inputs = plane.operands[1];
    for (int64_t line = 0; line < (down ? plane.columns : plane.rows); ++line) {
      int64_t to = line * results.*across;
      const char* from = inputs.data + line * inputs.*across;
      for (int64_t i = down ? plane.rows : plane.columns; i > 0;
           --i, to += results.*along, from += inputs.*along) {
        T& y = *reinterpret_cast<T*>(results.data + to);
        y = kCombine(y, Reducer::term(*reinterpret_cast<const T*>(from),
                                      *reinterpret_cast<T*>(plane.operands[2].data + to)));
      }
    }
  }
}

void sweep_reduction(Context& context, const View& result, const View& x, Source<void> centers,
                     PlaneFunction function);

// Reduces `x` over the axes where `result`, which is dense and of the same rank, has size 1.
template <class T, class Reducer>
void reduce(Context& context, const View& result, const View& x, Source<T> centers = nullptr) {
  context.steps.run([y = result.data.as<T>(), count = result.shape.count()](Step step) {
    for (T& element : std::span(step.open(y), count)) element = Reducer::template kIdentity<T>;
  });
  sweep_reduction(context, result, x, centers, reduce_plane<T, Reducer>);
}

// Replaces each element y of a dense view by `function(y)`.
template <class T, class Function>
void finish_reduction(Context& context, const View& result, const Function& function) {
  context.steps.run(
      [function, all = result.data.as<T>(), count = result.shape.count()](Step step) OPKILN_FLATTEN {
        vectorized(count, [function, y = step.open(all)](int64_t i) { y[i] = converted<T>(function(y[i])); });
      });
}

// `shape` with size 1 on the given axes.
Shape reduced_shape(Shape shape, AxisSet axes);

// How many elements of `x` each element of `result` stands for; 0 if there are none.
int64_t reduced_count(const View& result, const View& x);

// The axes after the batch and the channels. Calls `fail` if those two are not there.
AxisSet spatial_axes(const Tensor& x);

// Makes output 0, and gives a view of it in which the reduced axes are kept.
View reduced_output(Context& context, const Tensor& x, AxisSet axes, bool keep_axes);

}  // namespace opkiln
