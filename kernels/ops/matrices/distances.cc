#include <cmath>

#include "ops/kernel.h"
#include "ops/shared/float_rows.h"

namespace opkiln {
namespace {

constexpr Declaration kMsCDist{.id = "MsCDist",
                               .signature = "A B:0 -> C",
                               .attributes = {"metric:sqeuclidean|euclidean"},
                               .arguments = {input(0, kFloat | kDouble)}};

template <class T>
T square_between(const T* a, const T* b, int64_t count) {
  if constexpr (std::is_same_v<T, float>) return squared_distance(a, b, count);
  T sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

void distances(Context& context) {
  const Tensor &a = context.inputs.plain(0), &b = context.inputs.plain(1, a.type);
  require(a.rank() == 2 && b.rank() == 2 && a.shape[1] == b.shape[1],
          "the inputs must be matrices of one width");
  const int64_t others = b.shape[0], width = a.shape[1];
  const Tensor& y = context.outputs.make(0, a.type, {a.shape[0], others});
  const bool takes_root = context.attributes.choice("metric") == 1;
  dispatch<enabled(kMsCDist)>(a.type, [&]<class T>() {
    context.steps.run_parallel(
        y.count(), width / 4 + 8,
        [=, left = a.as<T>(), right = b.as<T>(), to = y.as<T>()](Step step, int64_t first, int64_t last) {
          for (int64_t i = first; i < last; ++i) {
            const T square = square_between<T>(step.open(left) + i / others * width,
                                               step.open(right) + i % others * width, width);
            step.open(to)[i] = takes_root ? std::sqrt(square) : square;
          }
        });
  });
}

}  // namespace

OPKILN_KERNEL(MsCDist, distances);

}  // namespace opkiln
