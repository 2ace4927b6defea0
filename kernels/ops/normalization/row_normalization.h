// The arithmetic of LayerNormalization and its kin.
#pragma once

#include <cmath>

#include "ops/shared/lanes.h"
#include "runtime/context.h"

namespace opkiln::by_row {

// An input as one row for all, or as a row for each.
struct Rows {
  Source<void> data;
  int64_t stride;

  template <class T>
  const T* row(Step step, int64_t index) const {
    return step.open(data.as<const T>()) + index * stride;
  }
};

struct Normalization {
  int64_t rows, size;
  float epsilon;
  bool centered;
  Rows scale, bias;
  Handle<float> means = nullptr;  // These two may be null.
  Handle<float> inverse_deviations = nullptr;

  // Each pass visits all the rows of a band before the next begins, so that their latencies overlap.
  static constexpr int64_t kBand = 4;

  template <class T>
  [[gnu::flatten]] void band(Step step, const T* x, T* y, int64_t first, int64_t count) const {
    const int64_t n = size;
    const T share = 1 / static_cast<T>(n);
    T centers[kBand] = {};
    T factors[kBand];
    for (int64_t i = 0; centered && i < count; ++i) {
      const T* from = x + (first + i) * n;
      centers[i] = lanes::fold(n, T{0}, lanes::kPlus, [=](auto at) { return at.load(from); }) / n;
    }
    for (int64_t i = 0; i < count; ++i) {
      const auto square = [from = x + (first + i) * n, center = centers[i]](auto at) {
        return (at.load(from) - center) * (at.load(from) - center);
      };
      factors[i] = 1 / std::sqrt(lanes::fold(n, T{0}, lanes::kPlus, square) * share + epsilon);
    }
    for (int64_t i = 0, row = first; i < count; ++i, ++row) {
      const T center = centers[i], factor = factors[i];
      const T *from = x + row * n, *scales = scale.row<T>(step, row), *biases = bias.row<T>(step, row);
      lanes::each<T>(0, n, [=, to = y + row * n](auto at) {
        at.store(to, (at.load(from) - center) * factor * at.load(scales) + at.load(biases));
      });
      if (means != nullptr) step.open(means)[row] = static_cast<float>(center);
      if (inverse_deviations != nullptr) step.open(inverse_deviations)[row] = static_cast<float>(factor);
    }
  }

  // `prepare(step, row)` is called before a row of `x` is read.
  template <class T, class Prepare>
  void record(Context& context, Source<T> x, Handle<T> y, const Prepare& prepare) const {
    context.steps.run_parallel(rows, size + 32, [=, *this](Step step, int64_t first, int64_t last) {
      for (; first < last; first += kBand) {
        const int64_t count = lanes::kLesser(kBand, last - first);
        for (int64_t i = 0; i < count; ++i) prepare(step, first + i);
        band(step, step.open(x), step.open(y), first, count);
      }
    });
  }
};

}  // namespace opkiln::by_row
