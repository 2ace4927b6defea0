// What classical models share: rows of features in, and labels and scores out.
#pragma once

#include "ops/elementwise/elementwise.h"
#include "ops/shared/vocabulary.h"
#include "runtime/context.h"

namespace opkiln {

inline constexpr TypeSet kFeatureTypes = kIndexes | kFloat | kDouble;

enum class Transform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };
inline constexpr const char* kTransformAttribute = "post_transform:NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT";
inline Transform transform_of(const Context& context) {
  return static_cast<Transform>(context.attributes.choice("post_transform"));
}

// Input 0 as a matrix. A vector is one row.
template <class Real>
struct Rows {
  Source<Real> data;
  int64_t count, width;

  const Real* at(Step step, int64_t row) const { return step.open(data) + row * width; }
};

template <class Real, TypeSet kEnabled>
Rows<Real> rows_of(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  require(x.rank() == 1 || x.rank() == 2, "the input must have one or two axes");
  Rows<Real> rows = {x.as<Real>(), x.rank() == 1 ? 1 : x.shape[0], x.shape.back()};
  dispatch<kEnabled>(x.type, [&]<class T>() {
    if constexpr (!std::is_same_v<T, Real>) {
      const Handle<Real> reals = context.memory.temporary<Real>(x.count());
      context.steps.run([=, from = x.as<T>(), count = x.count()](Step step) {
        for (int64_t i = 0; i < count; ++i) step.open(reals)[i] = static_cast<Real>(step.open(from)[i]);
      });
      rows.data = reals;
    }
  });
  return rows;
}

// Transforms rows of `count` scores in place. As in ONNX Runtime, only the probit applies to a lone score.
template <class Real>
void transform_scores(Transform transform, Real* scores, int64_t count, int64_t rows = 1);

// The first of the greatest.
template <class T>
[[gnu::flatten]] int64_t best_of(const T* scores, int64_t count) {
  int64_t best = 0;
  T greatest = scores[0];
  for (int64_t i = 1; i < count; ++i) {
    best += (i - best) & -int64_t{scores[i] > greatest};  // No branch to mispredict.
    greatest = lanes::kGreater(greatest, scores[i]);
  }
  return best;
}

// Output 0 of a classifier: a label for each row.
struct Labels {
  // Makes the output. `integers` names the attribute that lists labels which are not strings.
  Labels(Context& context, const char* integers, int64_t rows);

  void choose(Step step, int64_t row, int64_t label) const {
    copy_element(step.open(chosen), row, step.open(all), label, element_size);
  }

  Source<void> all;
  Handle<void> chosen;
  int64_t count;
  int element_size;
};

inline void require_labels(Verdict& verdict) {
  require(verdict.attributes.has("classlabels_ints") || verdict.attributes.has("classlabels_strings"),
          "no class labels");
}

}  // namespace opkiln
