#include "ops/shared/float_rows.h"

#include "base/vectorize.h"
#include "ops/shared/decay.h"

namespace opkiln {

[[gnu::flatten]] float sum_of_row(const float* row, int64_t count) {
  return lanes::fold(count, 0.0F, lanes::kPlus, [=](auto at) { return at.load(row); });
}

[[gnu::flatten]] float dot_product(const float* a, const float* b, int64_t count) {
  return lanes::fold(count, 0.0F, lanes::kPlus, [=](auto at) { return at.load(a) * at.load(b); });
}

[[gnu::flatten]] void add_multiple(float* to, float factor, const float* from, int64_t count) {
  vectorized(count, [=](int64_t i) { to[i] += factor * from[i]; });
}

[[gnu::flatten]] void scale_row(float* row, float factor, int64_t count) {
  vectorized(count, [=](int64_t i) { row[i] *= factor; });
}

[[gnu::flatten]] bool softmax_with_sink(float* row, int64_t count, float sink) {
  const float floor = lanes::kGreater(std::numeric_limits<float>::lowest(), sink);
  const float greatest = lanes::fold(count, floor, lanes::kGreater, [=](auto at) { return at.load(row); });
  const auto weigh = [=](auto at) {
    const auto weight = decay(at.load(row) - greatest);
    at.store(row, weight);
    return weight;
  };
  const float sum = lanes::fold<1>(count, 0.0F, lanes::kPlus, weigh) + decay(sink - greatest);
  if (sum != 0) scale_row(row, 1 / sum, count);
  return sum != 0;
}

}  // namespace opkiln
