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

template <class Real>
void softmax(Real* scores, int64_t count, bool keeps_zeros) {
  const Real greatest = scores[best_of(scores, count)];
  Real sum = 0;
  for (Real& score : std::span(scores, count)) {
    score = keeps_zeros && std::fabs(score) <= 1e-7F ? 0 : curves::exp(score - greatest);
    sum += score;
  }
  for (Real& score : std::span(scores, count)) score /= sum;
}

}  // namespace

template <class Real>
void transform_scores(Transform transform, Real* scores, int64_t count) {
  if (transform == Transform::kProbit) {
    for (Real& score : std::span(scores, count)) score = probit(static_cast<float>(score));
  } else if (count > 1 && transform == Transform::kLogistic) {
    for (Real& score : std::span(scores, count)) score = curves::sigmoid(score);
  } else if (count > 1 && transform != Transform::kNone) {
    softmax(scores, count, transform == Transform::kSoftmaxZero);
  }
}

template void transform_scores(Transform, float*, int64_t);
template void transform_scores(Transform, double*, int64_t);

Labels::Labels(Context& context, const char* integers, int64_t rows) {
  const Tensor labels = listed(context, {"classlabels_strings", integers});
  require(labels.count() > 0, "there are no class labels");
  all = labels.data;
  chosen = context.outputs.make(0, labels.type, {rows}).data;
  count = labels.count();
  element_size = stored_size(labels.type);
}

}  // namespace opkiln
