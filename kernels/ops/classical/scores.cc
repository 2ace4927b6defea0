#include "ops/classical/scores.h"

#include <cmath>

#include "ops/shared/curves.h"

namespace opkiln {
namespace {

// By Winitzki's approximation of the inverse error function, which ONNX Runtime uses too.
float probit(float probability) {
  constexpr float kA = 0.147F;
  const float x = 2 * probability - 1;
  const float logarithm = std::log((1 - x) * (1 + x));
  const float middle = 2 / (3.14159F * kA) + logarithm / 2;
  return std::copysign(1.41421356F * std::sqrt(std::sqrt(middle * middle - logarithm / kA) - middle), x);
}

// The exponentials of all the rows are one loop, as a row is mostly shorter than a vector.
template <class Real>
[[gnu::flatten, gnu::noinline]] void softmax(Real* scores, int64_t count, int64_t rows, bool keeps_zeros) {
  for (Real* row = scores; row < scores + rows * count; row += count) {
    const Real greatest =
        lanes::fold<1>(count, row[0], lanes::kGreater, [=](auto at) { return at.load(row); });
    for (Real& score : std::span(row, count))
      score = keeps_zeros && std::fabs(score) <= 1e-7F ? lanes::kLowest<Real> : score - greatest;
  }
  vectorized(rows * count, [=](int64_t i) { scores[i] = curves::exp(scores[i]); });
  for (Real* row = scores; row < scores + rows * count; row += count) {
    const Real share =
        1 / lanes::fold<1>(count, Real{0}, lanes::kPlus, [=](auto at) { return at.load(row); });
    lanes::each<Real>(0, count, [=](auto at) { at.store(row, at.load(row) * share); });
  }
}

}  // namespace

template <class Real>
[[gnu::flatten, gnu::noinline]] void transform_scores(Transform transform, Real* scores, int64_t count,
                                                      int64_t rows) {
  if (transform == Transform::kProbit) {
    for (Real& score : std::span(scores, rows * count)) score = probit(static_cast<float>(score));
  } else if (count > 1 && transform == Transform::kLogistic) {
    vectorized(rows * count, [=](int64_t i) { scores[i] = curves::sigmoid(scores[i]); });
  } else if (count > 1 && transform != Transform::kNone) {
    softmax(scores, count, rows, transform == Transform::kSoftmaxZero);
  }
}

template void transform_scores(Transform, float*, int64_t, int64_t);
template void transform_scores(Transform, double*, int64_t, int64_t);

Labels::Labels(Context& context, const char* integers, int64_t rows) {
  const Tensor labels = listed(context, {"classlabels_strings", integers});
  require(labels.count() > 0, "there are no class labels");
  all = labels.data;
  chosen = context.outputs.make(0, labels.type, {rows}).data;
  count = labels.count();
  element_size = stored_size(labels.type);
}

}  // namespace opkiln
