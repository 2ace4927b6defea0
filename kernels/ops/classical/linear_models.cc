#include "base/vectorize.h"
#include "ops/classical/scores.h"
#include "ops/kernel.h"
#include "simd/gemm.h"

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
  LinearModel(Context& context, const Rows<float>& rows, int64_t targets) : rows(rows), targets(targets) {
    const std::span<const float> weights = context.attributes.list<float>("coefficients");
    const std::span<const float> terms = context.attributes.list<float>("intercepts");
    require(targets > 0 && Shape{targets, rows.width}.count() == std::ssize(weights),
            "the coefficients do not fit the input");
    require(terms.empty() || std::ssize(terms) == targets, "there must be an intercept for each target");
    coefficients =
        context.memory.pack<float>(Constancy::kWeight, simd::packed_size(rows.width, targets),
                                   [from = weights.data(), depth = rows.width, targets](Step, float* packed) {
                                     simd::pack(from, 1, depth, 0, depth, depth, targets, packed);
                                   });
    intercepts = terms.empty() ? nullptr : terms.data();
  }

  // Records the scoring of blocks of rows into `output`, each followed by `finish(step, first, count,
  // scores)`.
  template <class Finish>
  void record(Context& context, Handle<float> output, int64_t columns, const Finish& finish) const {
    constexpr int64_t kBlock = 96;
    const auto score = [=, *this](Step step, int64_t block, int64_t end) {
      for (int64_t first = block * kBlock; first < end * kBlock; first += kBlock) {
        const int64_t count = lanes::kLesser(kBlock, rows.count - first);
        float* scores = step.open(output) + first * columns;
        simd::multiply(step, {.a = rows.at(step, first),
                              .rows = count,
                              .row_step = 4 * rows.width,
                              .run_length = rows.width,
                              .b = step.open(coefficients),
                              .columns = targets,
                              .epilogue = {.shift = intercepts, .result = scores, .row_stride = targets}});
        finish(step, first, count, scores);
      }
    };
    context.steps.run_parallel((rows.count + kBlock - 1) / kBlock, kBlock * targets * (rows.width / 8 + 8),
                               score);
  }

  Rows<float> rows;
  int64_t targets;
  Source<float> coefficients;
  const float* intercepts;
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
  const auto classify = [=, targets = model.targets, transform = transform_of(context)](
                            Step step, int64_t first, int64_t count, float* scores) OPKILN_FLATTEN {
    for (int64_t row = 0; row < count; ++row)
      labels.choose(step, first + row,
                    shares_score ? scores[row] > 0 : best_of(scores + row * targets, targets));
    transform_scores(transform, scores, targets, count);
    for (int64_t row = count; shares_score && row-- > 0;) {
      scores[2 * row + 1] = scores[row];
      scores[2 * row] = 1 - scores[row];
    }
  };
  model.record(context, output, labels.count, classify);
}

void linear_regressor(Context& context) {
  const Rows<float> rows = rows_of<float, enabled(kMlLinearRegressor)>(context);
  const LinearModel model(context, rows, context.attributes.get<int64_t>("targets", 1));
  const Handle<float> output = context.outputs.make(0, kFloat, {rows.count, model.targets}).as<float>();
  model.record(context, output, model.targets,
               [targets = model.targets, transform = transform_of(context)](Step, int64_t, int64_t count,
                                                                            float* scores) {
                 transform_scores(transform, scores, targets, count);
               });
}

}  // namespace

OPKILN_KERNEL(MlLinearClassifier, linear_classifier);
OPKILN_KERNEL(MlLinearRegressor, linear_regressor);

}  // namespace opkiln
