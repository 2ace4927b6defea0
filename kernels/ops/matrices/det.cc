#include <cmath>
#include <utility>

#include "ops/kernel.h"
#include "ops/shared/lanes.h"
#include "ops/shared/thread_memory.h"

namespace opkiln {
namespace {

constexpr Declaration kDet{.id = "Det", .since = 11, .arguments = {input(0, kFloats)}};

// Gaussian elimination with partial pivoting, in place.
[[gnu::flatten]] double determinant(double* matrix, int64_t size) {
  double product = 1;
  for (int64_t left = size; left > 0; --left, matrix += size + 1) {
    double* pivot = matrix;
    for (int64_t row = 1; row < left; ++row) {
      if (std::fabs(matrix[row * size]) > std::fabs(*pivot)) pivot = matrix + row * size;
    }
    product *= pivot == matrix ? *pivot : -*pivot;
    if (*pivot == 0) continue;
    for (int64_t i = 0; i < left; ++i) std::swap(matrix[i], pivot[i]);
    for (int64_t row = 1; row < left; ++row) {
      double* below = matrix + row * size;
      lanes::each<double>(0, left, [=, ratio = *below / *matrix](auto at) {
        at.store(below, at.load(below) - ratio * at.load(matrix));
      });
    }
  }
  return product;
}

void det(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const int64_t size = x.shape.back();
  require(x.rank() >= 2 && x.shape[x.rank() - 2] == size, "the last two axes must form square matrices");
  const int64_t area = x.shape.count(x.rank() - 2, x.rank());
  const Tensor& y = context.outputs.make(0, x.type, x.shape.slice(0, x.rank() - 2));
  dispatch<enabled(kDet)>(x.type, [&]<class T>() {
    run_with_thread_memory<double>(
        context, y.count(), area * (size / 8 + 2), area,
        [=, from = x.as<T>(), to = y.as<T>()](Step step, int64_t first, int64_t last, double* matrix) {
          for (int64_t item = first; item < last; ++item) {
            for (int64_t i = 0; i < area; ++i) matrix[i] = step.open(from)[item * area + i];
            step.open(to)[item] = static_cast<T>(determinant(matrix, size));
          }
        });
  });
}

}  // namespace

OPKILN_KERNEL(Det, det);

}  // namespace opkiln
