#include <cmath>

#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/matrices/plain_product.h"

namespace opkiln {
namespace {

constexpr Declaration kMsCDist{.id = "MsCDist",
                               .signature = "A B:0 -> C",
                               .attributes = {"metric:sqeuclidean|euclidean"},
                               .arguments = {input(0, kFloat | kDouble)}};

// Unlike the difference of a product and two norms, it loses no digits between points that are close.
struct SquaredDifference {
  template <class V>
  V operator()(V a, V b) const {
    return (a - b) * (a - b);
  }
};

void distances(Context& context) {
  const Tensor &a = context.inputs.plain(0), &b = context.inputs.plain(1, a.type);
  require(a.rank() == 2 && b.rank() == 2 && a.shape[1] == b.shape[1],
          "the inputs must be matrices of one width");
  const Matrices matrices = matrices_of(a.view(), transposed(b.view()));
  const Tensor& y = context.outputs.make(0, a.type, matrices.result);
  dispatch<enabled(kMsCDist)>(a.type, [&]<class T>() {
    PlainProduct<T, SquaredDifference>::record(context, matrices, b.constancy, y.as<T>());
    if (context.attributes.choice("metric") == 0) return;
    context.steps.run([all = y.as<T>(), count = y.count()](Step step) OPKILN_FLATTEN {
      vectorized(count, [x = step.open(all)](int64_t i) { x[i] = std::sqrt(x[i]); });
    });
  });
}

}  // namespace

OPKILN_KERNEL(MsCDist, distances);

}  // namespace opkiln
