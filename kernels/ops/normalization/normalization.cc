// Normalisations that find a factor and a shift for each channel or slice, and then apply them in one sweep.
#include <cmath>

#include "ops/elementwise/combination.h"
#include "ops/elementwise/elementwise_work.h"
#include "ops/kernel.h"
#include "ops/reduction/reduction.h"

namespace opkiln {
namespace {

constexpr TypeArgument kImages = input(0, kFloats);

void refuse_old_training(Verdict& verdict) {
  require(verdict.attributes.flag("training_mode") || (!verdict.has_output(1) && !verdict.has_output(2)),
          "running statistics as outputs, without training_mode");
  if (!built_with(Extra::kTraining)) return;
  for (const int index : {3, 4}) {
    require(!verdict.attributes.flag("training_mode") || verdict.may_be_alike(0, index),
            "training_mode, and statistics of another precision");
  }
}

ExtraSet training(const Verdict& verdict) {
  return verdict.attributes.flag("training_mode") ? Extra::kTraining : ExtraSet();
}

constexpr Declaration kBatchNormalization{
    .id = "BatchNormalization",
    .since = 7,
    .signature = "X scale B mean var -> Y running_mean:3 running_var:4",
    .attributes = {"epsilon:float momentum:float spatial:flag training_mode:flag"},
    .arguments = {kImages},
    .classify = refuse_old_training,
    .extras = training};
constexpr Declaration kInstanceNormalization{.id = "InstanceNormalization",
                                             .signature = "input scale:0 B:0 -> output",
                                             .attributes = {"epsilon:float"},
                                             .arguments = {kImages}};
constexpr Declaration kGroupNormalization{
    .id = "GroupNormalization",
    .since = 18,
    .signature = "X scale:0 bias:0 -> Y",
    .attributes = {"epsilon:float num_groups!:int stash_type:1|10|11|16"},
    .arguments = {kImages}};
constexpr Declaration kMeanVarianceNormalization{
    .id = "MeanVarianceNormalization",
    .attributes = {"across_channels:flag axes:ints epsilon:float@1 normalize_variance:flag"},
    .arguments = {kImages}};
constexpr Declaration kLpNormalization{
    .id = "LpNormalization", .attributes = {"axis:int p:1|2"}, .arguments = {kImages}};

struct Affine {
  template <class T>
  T operator()(T x, T factor, T shift) const {
    return x * factor + shift;
  }
};

// Sets output 0. `pairs` holds the factors and then the shifts, each plain and of the given shape.
template <class T>
void apply(Context& context, const Tensor& x, const Shape& shape, Source<T> pairs) {
  const View operands[] = {context.outputs.make_in_place(0, x.type, x.shape, x.layout).view(), x.view(),
                           view_of(pairs, sizeof(T), shape),
                           view_of(pairs + shape.count(), sizeof(T), shape)};
  describe_elementwise(context, operands, combine_plane<Affine, true, T, T, T>);
}

struct SumOfDeviations : Sum {
  template <class V>
  static V term(V x, V mean) {
    return (x - mean) * (x - mean);
  }
};

// Turns sums of `terms` terms into means, which each `group` neighbours share.
template <class T>
void average(Context& context, Handle<T> sums, int64_t count, int64_t terms, int64_t group) {
  context.steps.run([=](Step step) {
    for (int64_t first = 0; first < count; first += group) {
      T total = 0;
      for (T sum : std::span(step.open(sums) + first, group)) total += sum;
      for (T& sum : std::span(step.open(sums) + first, group)) sum = total / static_cast<T>(terms * group);
    }
  });
}

// The variances and then the means of `x`, reduced to `shape`: the places of the factors and the shifts.
template <class T>
Handle<T> moments(Context& context, const Tensor& x, const Shape& shape, int64_t group = 1) {
  const int64_t count = shape.count();
  const Handle<T> variances = context.memory.temporary<T>(2 * count);
  const Handle<T> means = variances + count;
  const View sums = view_of(means, sizeof(T), shape);
  const int64_t terms = reduced_count(sums, x.view());
  reduce<T, Sum>(context, sums, x.view());
  average(context, means, count, terms, group);
  reduce<T, SumOfDeviations>(context, view_of(variances, sizeof(T), shape), x.view(), means);
  average(context, variances, count, terms, group);
  return variances;
}

// An input with one number for each channel, in any precision.
const Tensor& per_channel(Context& context, int index, int64_t channels) {
  const Tensor& tensor = context.inputs.plain(index);
  if (tensor.count() != channels || !kFloats.contains(tensor.type)) {
    fail("input %d must hold %lld floating-point numbers", index, static_cast<long long>(channels));
  }
  return tensor;
}

// What a model has learnt, for `channels` channels.
struct Learnt {
  Tensor scale, bias;
  float epsilon;

  Learnt(Context& context, int64_t channels)
      : scale(per_channel(context, 1, channels)),
        bias(per_channel(context, 2, channels)),
        epsilon(context.attributes.get<float>("epsilon", 1e-5F)) {}

  template <class T>
  void combine(Step step, int64_t channel, double mean, double variance, T& factor, T& shift) const {
    factor = static_cast<T>(Contents(step, scale).number(channel) / std::sqrt(variance + epsilon));
    shift = static_cast<T>(Contents(step, bias).number(channel) - mean * factor);
  }
};

// Training mode: factors and shifts from the batch's own statistics, and the running ones in outputs 1 and
// 2. Devices seldom train, so this is small rather than fast.
template <class T>
Source<T> train(Context& context, const Learnt& learnt, int64_t channels) {
  require_extra<Extra::kTraining>();
  const Tensor& x = context.inputs.plain(0);
  const int64_t batch = x.shape[0], pixels = channels == 0 || batch == 0 ? 0 : x.count() / batch / channels;
  Source<T> before[2];
  Handle<T> after[2];
  for (int i = 0; i < 2; ++i) {
    const Tensor& running = context.inputs.plain(3 + i, x.type);
    before[i] = running.as<T>();
    after[i] = context.outputs.make(1 + i, running.type, running.shape).as<T>();
  }
  const Handle<T> pairs = context.memory.temporary<T>(2 * channels);
  context.steps.run(
      [=, from = x.as<T>(), momentum = context.attributes.get<float>("momentum", 0.9F)](Step step) {
        for (int64_t c = 0; c < channels; ++c) {
          double found[2] = {};  // The mean, and then the variance.
          for (int pass = 0; pass < 2; ++pass) {
            double sum = 0;
            for (int64_t image = 0; image < batch; ++image) {
              for (const T value : std::span(step.open(from) + (image * channels + c) * pixels, pixels)) {
                sum += pass == 0 ? value : (value - found[0]) * (value - found[0]);
              }
            }
            found[pass] = sum / static_cast<double>(batch * pixels);
            step.open(after[pass])[c] =
                static_cast<T>(step.open(before[pass])[c] * momentum + found[pass] * (1 - momentum));
          }
          learnt.combine(step, c, found[0], found[1], step.open(pairs)[c], step.open(pairs)[channels + c]);
        }
      });
  return pairs;
}

// The shape of BatchNormalization's statistics, with the input's rank.
Shape statistics_shape(const Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  Shape shape = x.shape;
  require(x.rank() > 0, "the input needs a batch axis");
  shape[0] = 1;
  return x.rank() > 2 && context.attributes.flag("spatial", true) ? reduced_shape(shape, spatial_axes(x))
                                                                  : shape;
}

// Its factors and then its shifts, as apply() takes them.
template <class T>
Source<T> batch_pairs(Context& context, int64_t channels) {
  const Learnt learnt(context, channels);
  const Tensor& mean = per_channel(context, 3, channels);
  const Tensor& variance = per_channel(context, 4, channels);
  if (context.attributes.flag("training_mode")) return train<T>(context, learnt, channels);
  Constancy constancy = Constancy::kWeight;
  for (int i = 1; i <= 4; ++i) constancy = shorter(constancy, context.inputs.value(i).constancy);
  return context.memory.pack<T>(constancy, 2 * channels, [=](Step step, T* pairs) {
    const Contents means(step, mean), variances(step, variance);
    for (int64_t i = 0; i < channels; ++i) {
      learnt.combine(step, i, means.number(i), variances.number(i), pairs[i], pairs[channels + i]);
    }
  });
}

void batch_normalization(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  const Shape shape = statistics_shape(context);
  dispatch<enabled(kBatchNormalization)>(
      x.type, [&]<class T>() { apply<T>(context, x, shape, batch_pairs<T>(context, shape.count())); });
}

Effect batch_normalization_effect(Context& context, int /*fed_input*/) {
  if (!context.inputs.are_constant(1) || context.attributes.flag("training_mode")) return {};
  const Shape shape = statistics_shape(context);
  const Handle<char> pairs = view_of(batch_pairs<float>(context, shape.count()), sizeof(float), {}).data;
  const Tensor factors = {.type = kFloat, .constancy = Constancy::kPerPlan, .data = pairs, .shape = shape};
  Tensor terms = factors;
  terms.data = pairs + static_cast<int64_t>(factors.bytes());
  return {.kind = Effect::Kind::kAffine,
          .factors = &context.memory.keep(factors),
          .terms = &context.memory.keep(terms)};
}

template <const Declaration& kKernel, bool kGrouped>
void normalize_groups(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  const Shape shape = reduced_shape(x.shape, spatial_axes(x));
  const int64_t channels = x.shape[1];
  int64_t group = 1;
  if (kGrouped) {
    const auto groups = context.attributes.required<int64_t>("num_groups");
    require(groups > 0 && channels >= groups && channels % groups == 0,
            "num_groups must divide the channels");
    group = channels / groups;
  }
  // Before opset 21, a group had one scale and one bias.
  const int64_t sharing = context.version < 21 ? group : 1;
  const Learnt learnt(context, channels / sharing);
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() {
    const Handle<T> both = moments<T>(context, x, shape, group);
    context.steps.run([=, count = shape.count()](Step step) {
      T* pairs = step.open(both);
      for (int64_t i = 0; i < count; ++i) {
        learnt.combine(step, i % channels / sharing, pairs[count + i], pairs[i], pairs[i], pairs[count + i]);
      }
    });
    apply<T>(context, x, shape, both);
  });
}

// Before opset 9 it was an experimental operator, with flags where it now has axes.
void mean_variance_normalization(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  Shape axes = context.attributes.flag("across_channels") ? Shape{0, 1, 2, 3} : Shape{0, 2, 3};
  if (context.attributes.has("axes")) axes = context.attributes.list<int64_t>("axes");
  const Shape shape = axes.rank() == 0 && context.version >= 29
                          ? Shape::filled(x.rank(), 1)
                          : reduced_shape(x.shape, axis_set(axes, x.rank()));
  const float epsilon = context.attributes.get<float>("epsilon", 1e-9F);
  const bool scales = context.attributes.flag("normalize_variance", true);
  dispatch<enabled(kMeanVarianceNormalization)>(x.type, [&]<class T>() {
    const Handle<T> both = moments<T>(context, x, shape);
    context.steps.run([=, count = shape.count()](Step step) {
      T* pairs = step.open(both);
      for (int64_t i = 0; i < count; ++i) {
        pairs[i] = !scales ? 1 : pairs[i] == 0 ? 0 : 1 / (std::sqrt(pairs[i]) + epsilon);
        pairs[count + i] *= -pairs[i];
      }
    });
    apply<T>(context, x, shape, both);
  });
}

void lp_normalization(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  const Shape shape = reduced_shape(x.shape, x.shape.axis(context.attributes.get<int64_t>("axis", -1)));
  const auto p = context.attributes.get<int64_t>("p", 2);

  dispatch<enabled(kLpNormalization)>(x.type, [&]<class T>() {
    const Handle<T> pairs = context.memory.scratch<T>(2 * shape.count());
    const View sums = view_of(pairs, sizeof(T), shape);
    (p == 1 ? reduce<T, SumOfSizes> : reduce<T, SumOfSquares>)(context, sums, x.view(), nullptr);
    finish_reduction<T>(context, sums,
                        [p](T sum) { return sum == 0 ? 0 : 1 / (p == 1 ? sum : std::sqrt(sum)); });
    apply<T>(context, x, shape, pairs);
  });
}

}  // namespace

OPKILN_FUSABLE_KERNEL(BatchNormalization, batch_normalization_effect, batch_normalization);
OPKILN_KERNEL(InstanceNormalization, normalize_groups<kInstanceNormalization, false>);
OPKILN_KERNEL(GroupNormalization, normalize_groups<kGroupNormalization, true>);
OPKILN_KERNEL(MeanVarianceNormalization, mean_variance_normalization);
OPKILN_KERNEL(LpNormalization, lp_normalization);

}  // namespace opkiln
