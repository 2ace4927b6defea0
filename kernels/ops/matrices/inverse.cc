#include <algorithm>
#include <cmath>

#include "ops/kernel.h"
#include "ops/shared/lanes.h"
#include "ops/shared/thread_memory.h"

namespace opkiln {
namespace {

constexpr Declaration kMsInverse{.id = "MsInverse", .arguments = {input(0, kFloats)}};

// Gauss-Jordan elimination with partial pivoting, on a matrix with the identity to its right. A singular one
// gives infinities and NaN.
[[gnu::flatten]] void eliminate(double* matrix, int64_t size) {
  const int64_t width = 2 * size;
  for (int64_t column = 0; column < size; ++column) {
    double *const own = matrix + column * width, *pivot = own;
    for (double* row = own; row < matrix + size * width; row += width) {
      if (std::fabs(row[column]) > std::fabs(pivot[column])) pivot = row;
    }
    if (pivot != own) std::swap_ranges(own, own + width, pivot);
    // The columns before this one are done, and so are left out, in whole vectors.
    const int64_t first =
        column - (column < lanes::kCount<double> ? column : (column - width) & (lanes::kCount<double> - 1));
    lanes::each<double>(first, width,
                        [=, divisor = own[column]](auto at) { at.store(own, at.load(own) / divisor); });
    for (double* row = matrix; row < matrix + size * width; row += width) {
      if (row == own) continue;
      lanes::each<double>(first, width, [=, ratio = row[column]](auto at) {
        at.store(row, at.load(row) - ratio * at.load(own));
      });
    }
  }
}

void inverse(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const int64_t size = x.shape.back();
  require(x.rank() >= 2 && x.shape[x.rank() - 2] == size, "the last two axes must form square matrices");
  const Tensor& y = context.outputs.make(0, x.type, x.shape);
  if (y.count() == 0) return;
  const int64_t area = size * size;
  dispatch<enabled(kMsInverse)>(x.type, [&]<class T>() {
    const auto invert = [=, from = x.as<T>(), to = y.as<T>()](Step step, int64_t first, int64_t last,
                                                              double* matrix) {
      for (int64_t item = first; item < last; ++item) {
        for (int64_t i = 0; i < area; ++i) {
          matrix[i + i / size * size] = step.open(from)[item * area + i];
          matrix[i + i / size * size + size] = i % size == i / size;
        }
        eliminate(matrix, size);
        for (int64_t i = 0; i < area; ++i)
          step.open(to)[item * area + i] = static_cast<T>(matrix[i + i / size * size + size]);
      }
    };
    run_with_thread_memory<double>(context, y.count() / area, area * (size / 2 + 8), 2 * area, invert);
  });
}

}  // namespace

OPKILN_KERNEL(MsInverse, inverse);

}  // namespace opkiln
