#include "ops/common/float_rows.h"

#include "base/vectorize.h"
#include "ops/common/curves.h"

namespace opkiln {
namespace {

// Combines `element(i)` for each i, through one partial result for each lane of a block.
template <class Combine, class Element>
[[gnu::always_inline]] inline float combined(int64_t count, float start, Combine combine, Element element) {
  constexpr int kBlock = 8;
  float lanes[kBlock] = {start, start, start, start, start, start, start, start};
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
#pragma omp simd
    for (int lane = 0; lane < kBlock; ++lane) lanes[lane] = combine(lanes[lane], element(i + lane));
  }
  float result = combine(combine(combine(lanes[0], lanes[1]), combine(lanes[2], lanes[3])),
                         combine(combine(lanes[4], lanes[5]), combine(lanes[6], lanes[7])));
  for (; i < count; ++i) result = combine(result, element(i));
  return result;
}

constexpr auto kPlus = [](float a, float b) { return a + b; };
constexpr auto kGreater = [](float a, float b) { return a > b ? a : b; };

}  // namespace

[[gnu::flatten]] float sum_of_row(const float* row, int64_t count) {
  return combined(count, 0, kPlus, [=](int64_t i) { return row[i]; });
}

[[gnu::flatten]] float dot_product(const float* a, const float* b, int64_t count) {
  return combined(count, 0, kPlus, [=](int64_t i) { return a[i] * b[i]; });
}

[[gnu::flatten]] void add_multiple(float* to, float factor, const float* from, int64_t count) {
  vectorized(count, [=](int64_t i) { to[i] += factor * from[i]; });
}

[[gnu::flatten]] void scale_row(float* row, float factor, int64_t count) {
  vectorized(count, [=](int64_t i) { row[i] *= factor; });
}

[[gnu::flatten]] void softmax_with_sink(float* row, int64_t count, float sink) {
  const float floor = curves::at_least(sink, std::numeric_limits<float>::lowest());
  const float greatest = combined(count, floor, kGreater, [=](int64_t i) { return row[i]; });
  vectorized(count, [=](int64_t i) { row[i] = curves::exp(row[i] - greatest); });
  const float sum = sum_of_row(row, count) + curves::exp(sink - greatest);
  if (sum != 0) scale_row(row, 1 / sum, count);
}

}  // namespace opkiln
