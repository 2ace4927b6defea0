#include "ops/classical/scores.h"
#include "ops/kernel.h"
#include "ops/shared/float_rows.h"

namespace opkiln {
namespace {

constexpr Declaration kMlLinearClassifier{
    .id = "MlLinearClassifier",
    .signature = "X -> Y:any Z:float",
    .attributes = {"classlabels_ints:ints classlabels_strings:strings coefficients!:floats intercepts:floats "
                   "multi_class:int",
                   kTransformAttribute},
    .arguments = {input(0, kFeatureTypes)},
    .classify = require_labels};
constexpr Declaration kMlLinearRegressor{
    .id = "MlLinearRegressor",
    .signature = "X -> Y:float",
    .attributes = {"coefficients!:floats intercepts:floats targets:int", kTransformAttribute},
    .arguments = {input(0, kFeatureTypes)}};

struct LinearModel {
  LinearModel(const Context& context, const Rows<float>& rows, int64_t targets)
      : rows(rows), targets(targets) {
    const std::span<const float> weights = context.attributes.list<float>("coefficients");
    const std::span<const float> terms = context.attributes.list<float>("intercepts");
    require(targets > 0 && Shape{targets, rows.width}.count() == std::ssize(weights),
            "the coefficients do not fit the input");
    require(terms.empty() || std::ssize(terms) == targets, "there must be an intercept for each target");
    coefficients = weights.data();
    intercepts = terms.empty() ? nullptr : terms.data();
  }

  void score(Step step, int64_t row, float* scores) const {
    for (int64_t i = 0; i < targets; ++i) {
      scores[i] = dot_product(rows.at(step, row), coefficients + i * rows.width, rows.width) +
                  (intercepts != nullptr ? intercepts[i] : 0);
    }
  }
  int64_t cost() const { return targets * (rows.width / 4 + 16); }

  Rows<float> rows;
  int64_t targets;
  const float *coefficients, *intercepts;
};

// Two classes may share one score, which is that of the second.
void linear_classifier(Context& context) {
  const Rows<float> rows = rows_of<float, enabled(kMlLinearClassifier)>(context);
  const int64_t coefficients = std::ssize(context.attributes.list<float>("coefficients"));
  const LinearModel model(context, rows, rows.width > 0 ? coefficients / rows.width : 0);
  const Labels labels(context, "classlabels_ints", rows.count);
  const bool shares_score = model.targets == 1 && labels.count == 2;
  require(shares_score || model.targets == labels.count, "the coefficients do not fit the labels");
  const Handle<float> output = context.outputs.make(1, kFloat, {rows.count, labels.count}).as<float>();
  const auto classify = [=, transform = transform_of(context)](Step step, int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      float* scores = step.open(output) + row * labels.count;
      model.score(step, row, scores);
      labels.choose(step, row, shares_score ? scores[0] > 0 : best_of(scores, labels.count));
      transform_scores(transform, scores, model.targets);
      if (!shares_score) continue;
      scores[1] = scores[0];
      scores[0] = 1 - scores[1];
    }
  };
  context.steps.run_parallel(rows.count, model.cost(), classify);
}

void linear_regressor(Context& context) {
  const Rows<float> rows = rows_of<float, enabled(kMlLinearRegressor)>(context);
  const LinearModel model(context, rows, context.attributes.get<int64_t>("targets", 1));
  const Handle<float> output = context.outputs.make(0, kFloat, {rows.count, model.targets}).as<float>();
  const auto predict = [=, transform = transform_of(context)](Step step, int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      float* scores = step.open(output) + row * model.targets;
      model.score(step, row, scores);
      transform_scores(transform, scores, model.targets);
    }
  };
  context.steps.run_parallel(rows.count, model.cost(), predict);
}

}  // namespace

OPKILN_KERNEL(MlLinearClassifier, linear_classifier);
OPKILN_KERNEL(MlLinearRegressor, linear_regressor);

}  // namespace opkiln
