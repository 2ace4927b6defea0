#include "model/tensor_data.h"
#include "ops/classical/forest.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"
#include "ops/shared/thread_memory.h"

namespace opkiln {
namespace {

void refuse_malformed_trees(Verdict& verdict) {
  const model::Tensor* modes =
      verdict.attributes.has("tree_roots") ? verdict.attributes.find("nodes_modes")->tensor : nullptr;
  require(modes == nullptr || modes->type == kUint8, "nodes_modes that are not bytes");
  if (modes != nullptr && modes->encoding == model::Tensor::Encoding::kExternal) {
    verdict.doubt = "malformed trees";
  } else {
    tree_shape_of(verdict.attributes,
                  modes != nullptr ? model::raw_data(*modes, verdict.scratch()) : model::Bytes(),
                  verdict.scratch());
  }
}

constexpr const char* kNodeAttributes =
    "base_values:floats base_values_as_tensor:tensor nodes_falsenodeids:ints nodes_featureids:ints "
    "nodes_hitrates:floats nodes_hitrates_as_tensor:tensor nodes_missing_value_tracks_true:ints "
    "nodes_modes:strings nodes_nodeids:ints nodes_treeids:ints nodes_truenodeids:ints nodes_values:floats "
    "nodes_values_as_tensor:tensor";

constexpr Declaration kMlTreeEnsembleClassifier{
    .id = "MlTreeEnsembleClassifier",
    .signature = "X -> Y:any Z:float",
    .attributes = {kNodeAttributes, kTransformAttribute,
                   "class_ids!:ints class_nodeids:ints class_treeids:ints class_weights:floats "
                   "class_weights_as_tensor:tensor classlabels_int64s:ints classlabels_strings:strings"},
    .arguments = {input(0, kFeatureTypes)},
    .classify = refuse_malformed_trees};
constexpr Declaration kMlTreeEnsembleRegressor{
    .id = "MlTreeEnsembleRegressor",
    .signature = "X -> Y:float",
    .attributes = {kNodeAttributes, kTransformAttribute,
                   "aggregate_function:SUM|AVERAGE|MIN|MAX n_targets:int target_ids:ints target_nodeids:ints "
                   "target_treeids:ints target_weights:floats target_weights_as_tensor:tensor"},
    .arguments = {input(0, kFeatureTypes)},
    .classify = refuse_malformed_trees};
constexpr Declaration kMlTreeEnsemble{
    .id = "MlTreeEnsemble",
    .since = 5,
    .attributes =
        {"aggregate_function:0|1|2|3 leaf_targetids!:ints leaf_weights!:tensor membership_values:tensor "
         "n_targets:int nodes_falseleafs!:ints nodes_falsenodeids!:ints nodes_featureids!:ints "
         "nodes_hitrates:tensor nodes_missing_value_tracks_true:ints nodes_modes!:tensor "
         "nodes_splits!:tensor nodes_trueleafs!:ints nodes_truenodeids!:ints post_transform:0|1|2|3|4 "
         "tree_roots!:ints"},
    .arguments = {input(0, kFloat | kDouble | kFloat16)},
    .classify = refuse_malformed_trees};

// So many rows pass through a few trees while those are in the cache.
constexpr int64_t kRowsAtOnce = 64;

Tensor reals(const Context& context, std::initializer_list<const char*> names) {
  const Tensor list = listed(context, names);
  require(list.count() == 0 || kFloats.contains(list.type), "thresholds and weights must be real numbers");
  return list;
}

template <class Real>
struct Ensemble {
  using Aggregate = typename Forest<Real>::Aggregate;

  Ensemble(Context& context, const Rows<Real>& rows)
      : rows(rows), base(reals(context, {"base_values", "base_values_as_tensor"})) {
    const typename Forest<Real>::Numbers numbers = {
        reals(context, {"nodes_values", "nodes_values_as_tensor", "nodes_splits"}),
        reals(context, {"class_weights", "class_weights_as_tensor", "target_weights",
                        "target_weights_as_tensor", "leaf_weights"}),
        reals(context, {"membership_values"})};
    forest = &context.memory.once([&](Step step, Arena& arena) {
      Arena& scratch = arena.child();
      const Tensor modes =
          context.attributes.has("tree_roots") ? listed(context, {"nodes_modes"}) : Tensor{.shape = {0}};
      const model::Bytes mode_bytes(step.open(modes.as<uint8_t>()), modes.count());
      const Forest<Real> made(step, tree_shape_of(context.attributes, mode_bytes, scratch), numbers, arena);
      scratch.release();
      return made;
    });
    require(rows.width >= forest->features, "the input has fewer features than the trees test");
    require(base.count() <= forest->targets, "there are more base values than targets");
  }

  // Calls `finish(step, row, scores)` for each row, with the base values added.
  template <class Finish>
  void record(Context& context, Aggregate aggregate, const Finish& finish) const {
    const auto score = [=, self = *this](Step step, int64_t first, int64_t last, Real* scores) {
      const int64_t targets = self.forest->targets, bases = self.base.count();
      for (int64_t count = 0; first < last; first += count) {
        count = std::min(last - first, kRowsAtOnce);
        self.forest->score(self.rows.at(step, first), count, self.rows.width, aggregate, scores);
        for (int64_t i = 0; aggregate > Aggregate::kSum && i < count * targets; ++i)
          scores[i] = std::isnan(scores[i]) ? 0 : scores[i];
        for (int64_t target = 0; target < bases; ++target) {
          const auto term = static_cast<Real>(Contents(step, self.base).number(target));
          for (int64_t row = 0; row < count; ++row) scores[row * targets + target] += term;
        }
        for (int64_t row = 0; row < count; ++row) finish(step, first + row, scores + row * targets);
      }
    };
    run_with_thread_memory<Real>(context, rows.count, forest->cost(),
                                 std::min(rows.count, kRowsAtOnce) * forest->targets, score);
  }

  Rows<Real> rows;
  Tensor base;
  const Forest<Real>* forest;
};

// Only doubles are compared as doubles.
template <const Declaration& kKernel, class Visitor>
void with_ensemble(Context& context, const Visitor& visit) {
  constexpr TypeSet kDoubles = enabled(kKernel) & kDouble, kOthers = enabled(kKernel) - kDouble;
  if (context.inputs.value(0).type == kDouble) {
    if constexpr (!kDoubles.empty()) visit(Ensemble<double>(context, rows_of<double, kDoubles>(context)));
  } else if constexpr (!kOthers.empty()) {
    visit(Ensemble<float>(context, rows_of<float, kOthers>(context)));
  }
}

template <class Result, class Real>
void regress(Context& context, const Ensemble<Real>& ensemble, ElementType type, int64_t aggregate,
             Transform transform) {
  const int64_t targets = ensemble.forest->targets;
  const Handle<Result> output =
      context.outputs.make(0, type, {ensemble.rows.count, targets}).template as<Result>();
  ensemble.record(context, static_cast<typename Forest<Real>::Aggregate>(aggregate),
                  [=](Step step, int64_t row, Real* scores) {
                    if (transform != Transform::kNone) transform_scores(transform, scores, targets);
                    for (int64_t i = 0; i < targets; ++i)
                      step.open(output)[row * targets + i] = static_cast<Result>(scores[i]);
                  });
}

void tree_ensemble(Context& context) {
  with_ensemble<kMlTreeEnsemble>(context, [&]<class Real>(const Ensemble<Real>& ensemble) {
    regress<Real>(context, ensemble, context.inputs.value(0).type,
                  context.attributes.get<int64_t>("aggregate_function", 1),
                  static_cast<Transform>(context.attributes.get<int64_t>("post_transform", 0)));
  });
}

void tree_regressor(Context& context) {
  const int choice = context.attributes.choice("aggregate_function");
  with_ensemble<kMlTreeEnsembleRegressor>(context, [&](const auto& ensemble) {
    regress<float>(context, ensemble, kFloat, choice < 2 ? 1 - choice : choice, transform_of(context));
  });
}

// Converters give two classes one score, that of the second: a probability, or a margin if it can be
// negative.
template <class Real>
void classify(Context& context, const Ensemble<Real>& ensemble) {
  const Labels labels(context, "classlabels_int64s", ensemble.rows.count);
  const Handle<float> output =
      context.outputs.make(1, kFloat, {ensemble.rows.count, labels.count}).template as<float>();
  const Transform transform = transform_of(context);
  const int64_t shared = labels.count == 2 ? ensemble.forest->only_target : -1;
  const bool is_margin = ensemble.forest->has_negative_weights || transform == Transform::kLogistic;
  const bool has_lone_base = ensemble.base.count() == 1;
  ensemble.record(context, Forest<Real>::Aggregate::kSum, [=](Step step, int64_t row, Real* scores) {
    if (shared >= 0) {
      scores[1] = scores[shared] + (shared == 1 && has_lone_base ? scores[0] : 0);
      scores[0] = (is_margin ? 0 : 1) - scores[1];
    }
    labels.choose(step, row, best_of(scores, labels.count));
    if (shared < 0 || transform == Transform::kLogistic) transform_scores(transform, scores, labels.count);
    for (int64_t i = 0; i < labels.count; ++i)
      step.open(output)[row * labels.count + i] = static_cast<float>(scores[i]);
  });
}

void tree_classifier(Context& context) {
  with_ensemble<kMlTreeEnsembleClassifier>(context,
                                           [&](const auto& ensemble) { classify(context, ensemble); });
}

}  // namespace

OPKILN_KERNEL(MlTreeEnsemble, tree_ensemble);
OPKILN_KERNEL(MlTreeEnsembleClassifier, tree_classifier);
OPKILN_KERNEL(MlTreeEnsembleRegressor, tree_regressor);

}  // namespace opkiln
