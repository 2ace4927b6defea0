#include <algorithm>
#include <cmath>

#include "ops/classical/scores.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"
#include "ops/shared/float_rows.h"
#include "ops/shared/thread_memory.h"

namespace opkiln {
namespace {

constexpr const char* kMachineAttributes =
    "coefficients!:floats kernel_params:floats kernel_type:LINEAR|POLY|RBF|SIGMOID rho!:floats "
    "support_vectors:floats";

void check_classes(Verdict& verdict) {
  require_labels(verdict);
  require(verdict.attributes.list<float>("support_vectors").empty() ||
              verdict.attributes.has("vectors_per_class"),
          "support vectors, and no vectors_per_class");
}

constexpr Declaration kMlSVMClassifier{
    .id = "MlSVMClassifier",
    .signature = "X -> Y:any Z:float",
    .attributes = {kMachineAttributes, kTransformAttribute,
                   "classlabels_ints:ints classlabels_strings:strings prob_a:floats prob_b:floats "
                   "vectors_per_class:ints"},
    .arguments = {input(0, kFeatureTypes)},
    .classify = check_classes};
constexpr Declaration kMlSVMRegressor{
    .id = "MlSVMRegressor",
    .signature = "X -> Y:float",
    .attributes = {kMachineAttributes, "n_supports:int one_class:flag post_transform:NONE"},
    .arguments = {input(0, kFeatureTypes)}};

// How like each of some vectors a row is.
struct Similarity {
  enum Kind : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };

  // Without support vectors the model is linear, and its coefficients are the vectors.
  Similarity(Context& context, bool is_linear, int64_t count, int64_t width)
      : kind(is_linear ? kLinear : static_cast<Kind>(context.attributes.choice("kernel_type"))),
        count(count),
        width(width) {
    const model::Attributes& attributes = context.attributes;
    const std::span<const float> all = attributes.list<float>(is_linear ? "coefficients" : "support_vectors");
    const std::span<const float> given = attributes.list<float>("kernel_params");
    require(Shape{count, width}.count() == std::ssize(all), "the vectors do not fit the input");
    require(given.empty() || given.size() == 3, "kernel_params must be gamma, coef0 and degree");
    std::ranges::copy(given, parameters);
    vectors = all.data();
    if (count < lanes::kCount<float>) return;
    features = context.memory.once([&](Step, Arena& arena) {
      float* transposed = arena.array<float>(all.size()).data();
      for (int64_t i = 0; i < count * width; ++i) transposed[i % width * count + i / width] = all[i];
      return transposed;
    });
  }

  [[gnu::flatten]] void measure(const float* row, float* similarities) const {
    const auto sum = [&](const auto& term) {
      if (features == nullptr) {
        for (int64_t i = 0; i < count; ++i) {
          similarities[i] = lanes::fold<1>(width, 0.0F, lanes::kPlus, [&](auto at) {
            return term(at.load(row), at.load(vectors + i * width));
          });
        }
        return;
      }
      lanes::fold_rows(
          count, 0.0F,
          [&](const auto& visit) {
            for (int64_t k = 0; k < width; ++k) visit(k);
          },
          [&](auto at, auto so_far, int64_t k) {
            return so_far + term(at.splat(row[k]), at.load(features + k * count));
          },
          [&](auto at, auto total) { at.store(similarities, total); });
    };
    kind == kRadial ? sum([](auto a, auto b) { return (a - b) * (a - b); })
                    : sum([](auto a, auto b) { return a * b; });
    const float gamma = parameters[0], offset = parameters[1], degree = parameters[2];
    const auto map = [&](const auto& function) {
      vectorized(count, [=](int64_t i) { similarities[i] = function(similarities[i]); });
    };
    if (kind == kRadial) map([=](float x) { return curves::exp(-gamma * x); });
    if (kind == kPolynomial) map([=](float x) { return curves::pow(gamma * x + offset, degree); });
    if (kind == kSigmoid) map([=](float x) { return curves::tanh(gamma * x + offset); });
  }
  int64_t cost() const { return count * (width / 4 + 16); }

  Kind kind;
  int64_t count, width;
  const float* vectors;
  const float* features = nullptr;  // The vectors with a row for each feature, if they are many.
  float parameters[3] = {};
};

// From the chance that each class beats each other to the chance of each, by the second method of Wu, Lin and
// Weng (2004). `memory` has room for classes + 1 rows.
void couple(const float* beats, int64_t classes, float* chances, float* memory) {
  float *q = memory, *qp = memory + classes * classes;
  for (int64_t i = 0; i < classes; ++i) {
    chances[i] = 1.0F / static_cast<float>(classes);
    float diagonal = 0;
    for (int64_t j = 0; j < classes; ++j) {
      if (j == i) continue;
      diagonal += beats[j * classes + i] * beats[j * classes + i];
      q[i * classes + j] = -beats[j * classes + i] * beats[i * classes + j];
    }
    q[i * classes + i] = diagonal;
  }
  for (int round = 0; round < 100; ++round) {
    for (int64_t i = 0; i < classes; ++i) qp[i] = dot_product(q + i * classes, chances, classes);
    float pqp = dot_product(chances, qp, classes), error = 0;
    for (int64_t i = 0; i < classes; ++i) error = std::max(error, std::fabs(qp[i] - pqp));
    if (error < 0.005F / static_cast<float>(classes)) return;
    for (int64_t i = 0; i < classes; ++i) {
      const float change = (pqp - qp[i]) / q[i * classes + i], shrink = 1 / (1 + change);
      chances[i] += change;
      pqp = (pqp + change * (change * q[i * classes + i] + 2 * qp[i])) * shrink * shrink;
      add_multiple(qp, change, q + i * classes, classes);
      scale_row(qp, shrink, classes);
      scale_row(chances, shrink, classes);
    }
  }
}

// One machine for each pair of classes.
struct Tournament {
  int64_t pairs() const { return classes * (classes - 1) / 2; }

  void decide(const float* similarities, float* decisions, float* votes) const {
    const auto weigh = [&](int64_t own, int64_t row) {
      return dot_product(coefficients + row * starts[classes] + starts[own], similarities + starts[own],
                         starts[own + 1] - starts[own]);
    };
    std::fill_n(votes, classes, 0.0F);
    for (int64_t i = 0, pair = 0; i < classes; ++i) {
      for (int64_t j = i + 1; j < classes; ++j, ++pair) {
        decisions[pair] = weigh(i, j - 1) + weigh(j, i) + rho[pair];
        ++votes[decisions[pair] > 0 ? i : j];
      }
    }
  }

  // Platt's scaling.
  void calibrate(const float* decisions, float* beats) const {
    for (int64_t i = 0, pair = 0; i < classes; ++i) {
      for (int64_t j = i + 1; j < classes; ++j, ++pair) {
        const float chance = curves::sigmoid(-(decisions[pair] * slopes[pair] + offsets[pair]));
        beats[i * classes + j] = std::clamp(chance, 1e-7F, 1 - 1e-7F);
        beats[j * classes + i] = 1 - beats[i * classes + j];
      }
    }
  }

  int64_t classes;
  const int64_t* starts;  // Of each class's support vectors, and then their count.
  const float *coefficients, *rho;
  const float *slopes, *offsets;  // Null without probabilities.
};

Tournament tournament_of(Context& context, int64_t classes) {
  const auto sizes = context.attributes.list<int64_t>("vectors_per_class");
  const auto coefficients = context.attributes.list<float>("coefficients"),
             rho = context.attributes.list<float>("rho");
  const auto slopes = context.attributes.list<float>("prob_a"),
             offsets = context.attributes.list<float>("prob_b");
  require(classes > 1 && std::ssize(sizes) == classes, "vectors_per_class does not fit the labels");
  auto* starts = context.memory.table<int64_t>(classes + 1);
  for (int64_t i = 0; i < classes; ++i) {
    require(sizes[i] >= 0 && sizes[i] <= std::ssize(coefficients), "vectors_per_class is out of range");
    starts[i + 1] = starts[i] + sizes[i];
  }
  const Tournament tournament = {
      classes,       starts, coefficients.data(), rho.data(), slopes.empty() ? nullptr : slopes.data(),
      offsets.data()};
  require(std::ssize(coefficients) == Shape{classes - 1, starts[classes]}.count() &&
              std::ssize(rho) == tournament.pairs() && slopes.size() == offsets.size() &&
              (slopes.empty() || slopes.size() == rho.size()),
          "coefficients, rho, prob_a or prob_b do not fit the classes");
  return tournament;
}

void classify_by_votes(Context& context, const Rows<float>& rows, const Labels& labels) {
  const int64_t classes = labels.count;
  const Tournament tournament = tournament_of(context, classes);
  const Similarity similarity(context, false, tournament.starts[classes], rows.width);
  const bool gives_chances = tournament.slopes != nullptr;
  const int64_t columns = gives_chances || classes == 2 ? classes : tournament.pairs();
  const Handle<float> output = context.outputs.make(1, kFloat, {rows.count, columns}).as<float>();
  const Transform transform = transform_of(context);
  const auto classify = [=](Step step, int64_t first, int64_t last, float* similarities) {
    float *decisions = similarities + similarity.count, *matrix = decisions + tournament.pairs();
    for (int64_t row = first; row < last; ++row) {
      float* scores = step.open(output) + row * columns;
      similarity.measure(rows.at(step, row), similarities);
      tournament.decide(similarities, decisions, matrix);
      labels.choose(step, row, best_of(matrix, classes));
      if (gives_chances) {
        tournament.calibrate(decisions, matrix);
        couple(matrix, classes, scores, matrix + classes * classes);
      } else if (classes == 2) {
        transform_scores(transform, decisions, 1);
        scores[0] = (transform == Transform::kNone ? 0 : 1.0F) - *decisions;
        scores[1] = *decisions;
        continue;
      } else {
        std::copy_n(decisions, columns, scores);
      }
      transform_scores(transform, scores, columns);
    }
  };
  run_with_thread_memory<float>(context, rows.count, similarity.cost(),
                                similarity.count + 3 * classes * (classes + 1), classify);
}

float first_rho(const Context& context) {
  const std::span<const float> rho = context.attributes.list<float>("rho");
  require(!rho.empty(), "rho is empty");
  return rho[0];
}

void svm_classifier(Context& context) {
  const Rows<float> rows = rows_of<float, enabled(kMlSVMClassifier)>(context);
  const Labels labels(context, "classlabels_ints", rows.count);
  if (!context.attributes.list<float>("support_vectors").empty())
    return classify_by_votes(context, rows, labels);
  const Similarity similarity(context, true, labels.count, rows.width);
  const Handle<float> output = context.outputs.make(1, kFloat, {rows.count, labels.count}).as<float>();
  const auto classify = [=, rho = first_rho(context), transform = transform_of(context)](
                            Step step, int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      float* scores = step.open(output) + row * labels.count;
      similarity.measure(rows.at(step, row), scores);
      for (int64_t i = 0; i < labels.count; ++i) scores[i] += rho;
      labels.choose(step, row, best_of(scores, labels.count));
      transform_scores(transform, scores, labels.count);
    }
  };
  context.steps.run_parallel(rows.count, similarity.cost(), classify);
}

void svm_regressor(Context& context) {
  const Rows<float> rows = rows_of<float, enabled(kMlSVMRegressor)>(context);
  const auto supports = context.attributes.get<int64_t>("n_supports", 0);
  const Similarity similarity(context, supports == 0, supports == 0 ? 1 : supports, rows.width);
  const std::span<const float> coefficients = context.attributes.list<float>("coefficients");
  require(supports == 0 || std::ssize(coefficients) == supports,
          "there must be a coefficient for each support vector");
  const Handle<float> output = context.outputs.make(0, kFloat, {rows.count, 1}).as<float>();
  const auto predict = [=, weights = coefficients.data(), rho = first_rho(context),
                        gives_sign = context.attributes.flag("one_class")](
                           Step step, int64_t first, int64_t last, float* similarities) {
    for (int64_t row = first; row < last; ++row) {
      similarity.measure(rows.at(step, row), similarities);
      const float y = rho + (supports == 0 ? *similarities : dot_product(weights, similarities, supports));
      step.open(output)[row] = !gives_sign ? y : y > 0 ? 1.0F : -1.0F;
    }
  };
  run_with_thread_memory<float>(context, rows.count, similarity.cost(), similarity.count, predict);
}

}  // namespace

OPKILN_KERNEL(MlSVMClassifier, svm_classifier);
OPKILN_KERNEL(MlSVMRegressor, svm_regressor);

}  // namespace opkiln
