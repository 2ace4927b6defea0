// The operators that draw random numbers. Each node has a generator, which goes on from run to run. A seed
// gives the numbers that ONNX Runtime draws from it on Linux; without one, each session has its own.
#include <algorithm>
#include <cmath>

#include "ops/kernel.h"
#include "os/os.h"

namespace opkiln {
namespace {

constexpr TypeArgument kDrawn = output(0, kFloats);

constexpr Declaration kRandomUniform{.id = "RandomUniform",
                                     .signature = "-> output:dtype|float",
                                     .attributes = {"dtype:int high:float low:float seed:float shape!:ints"},
                                     .arguments = {kDrawn},
                                     .random = true};
constexpr Declaration kRandomUniformLike{.id = "RandomUniformLike",
                                         .signature = "input -> output:dtype|0",
                                         .attributes = {"dtype:int high:float low:float seed:float"},
                                         .arguments = {kDrawn},
                                         .random = true};
constexpr Declaration kRandomNormal{.id = "RandomNormal",
                                    .signature = "-> output:dtype|float",
                                    .attributes = {"dtype:int mean:float scale:float seed:float shape!:ints"},
                                    .arguments = {kDrawn},
                                    .random = true};
constexpr Declaration kRandomNormalLike{.id = "RandomNormalLike",
                                        .signature = "input -> output:dtype|0",
                                        .attributes = {"dtype:int mean:float scale:float seed:float"},
                                        .arguments = {kDrawn},
                                        .random = true};
constexpr Declaration kBernoulli{.id = "Bernoulli",
                                 .since = 15,
                                 .signature = "input -> output:dtype|0",
                                 .attributes = {"dtype:int seed:float"},
                                 .arguments = {any_input(0, kFloats), output(0, kNumbers | kBool)},
                                 .random = true};
constexpr Declaration kMultinomial{.id = "Multinomial",
                                   .since = 7,
                                   .signature = "input -> output:dtype|int32",
                                   .attributes = {"dtype:int sample_size:int seed:float"},
                                   .arguments = {any_input(0, kFloats), output(0, kIndexes)},
                                   .random = true};

// Park and Miller's minimal standard generator.
class Generator {
 public:
  // The node's own, seeded once.
  static Handle<Generator> of(Context& context) {
    const Handle<Generator> generator = context.memory.state<Generator>();
    const bool has_seed = context.attributes.has("seed");
    const auto seed = context.attributes.get<float>("seed", 0);
    require(std::fabs(seed) < 0x1p63F, "the seed is out of range");
    context.steps.run_on_change(Constancy::kPerPlan, [=](Step step) {
      Generator& own = *step.open(generator);
      if (own.state_ != 0) return;
      const uint64_t start = has_seed ? static_cast<uint32_t>(static_cast<int64_t>(seed)) : own.entropy();
      own.state_ = std::max<uint64_t>(start % kModulus, 1);
    });
    return generator;
  }

  // From 0 up to, but without, 1.
  template <class T>
  T uniform() {
    constexpr T kRange = static_cast<T>(kModulus - 1);
    T fraction = static_cast<T>(next()) / kRange;
    if constexpr (std::is_same_v<T, double>) fraction = (fraction + static_cast<T>(next())) / kRange;
    return fraction < 1 ? fraction : std::nextafter(T{1}, T{0});
  }

  // Marsaglia's polar method, which gives two at a time.
  template <class T>
  void fill_normally(T* y, int64_t count, T mean, T scale) {
    for (int64_t i = 0; i < count;) {
      const T a = 2 * uniform<T>() - 1;
      const T b = 2 * uniform<T>() - 1;
      const T square = a * a + b * b;
      if (square > 1 || square == 0) continue;
      const T stretch = std::sqrt(-2 * std::log(square) / square) * scale;
      y[i++] = b * stretch + mean;
      if (i < count) y[i++] = a * stretch + mean;
    }
  }

 private:
  static constexpr uint64_t kModulus = 2147483647;

  uint64_t next() {
    state_ = state_ * 16807 % kModulus;
    return state_ - 1;
  }

  uint64_t entropy() const {
    return (static_cast<uint64_t>(os::nanoseconds()) + reinterpret_cast<uintptr_t>(this)) *
           0x9e3779b97f4a7c15;
  }

  uint64_t state_;
};

ElementType drawn_type(const Context& context, ElementType otherwise) {
  return element_type(context.attributes.get<int64_t>("dtype", static_cast<int64_t>(otherwise)));
}

// The "Like" operators have an input, and the others a shape.
const Tensor& drawn_output(Context& context) {
  if (!context.inputs.has(0))
    return context.outputs.make(0, drawn_type(context, kFloat), context.attributes.list<int64_t>("shape"));
  const Tensor& x = context.inputs.tensor(0);
  return context.outputs.make(0, drawn_type(context, x.type), x.shape);
}

template <const Declaration& kKernel>
void draw_uniformly(Context& context) {
  const Tensor& result = drawn_output(context);
  dispatch<enabled(kKernel)>(result.type, [&]<class T>() {
    const T low = context.attributes.get<float>("low", 0);
    const T high = context.attributes.get<float>("high", 1);
    context.steps.run(
        [=, generator = Generator::of(context), y = result.as<T>(), count = result.count()](Step step) {
          for (T& element : std::span(step.open(y), count))
            element = step.open(generator)->template uniform<T>() * (high - low) + low;
        });
  });
}

template <const Declaration& kKernel>
void draw_normally(Context& context) {
  const Tensor& result = drawn_output(context);
  dispatch<enabled(kKernel)>(result.type, [&]<class T>() {
    const T mean = context.attributes.get<float>("mean", 0);
    const T scale = context.attributes.get<float>("scale", 1);
    context.steps.run(
        [=, generator = Generator::of(context), y = result.as<T>(), count = result.count()](Step step) {
          step.open(generator)->fill_normally(step.open(y), count, mean, scale);
        });
  });
}

void bernoulli(Context& context) {
  const Tensor& chances = context.inputs.plain(0);
  const Tensor& result = drawn_output(context);
  dispatch<enabled(kBernoulli, 1)>(result.type, [&]<class T>() {
    context.steps.run([chances, generator = Generator::of(context), y = result.as<T>(),
                       count = result.count()](Step step) {
      for (int64_t i = 0; i < count; ++i)
        step.open(y)[i] = step.open(generator)->template uniform<double>() < Contents(step, chances).number(i)
                              ? T{1}
                              : T{0};
    });
  });
}

// The running sums of exp(x) over one row. What is not finite has no weight.
void accumulate_weights(Contents logits, int64_t row, std::span<double> sums) {
  double largest = -HUGE_VAL;
  int64_t position = row * std::ssize(sums);
  for (double& logit : sums) {
    logit = logits.number(position++);
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  require(std::isfinite(largest), "no class has any probability");
  double total = 0;
  for (double& sum : sums) sum = total += std::isfinite(sum) ? std::exp(sum - largest) : 0;
}

void multinomial(Context& context) {
  const Tensor& logits = context.inputs.plain(0);
  require(logits.rank() == 2, "the input must be a matrix");
  const auto samples = context.attributes.get<int64_t>("sample_size", 1);
  const Tensor& result = context.outputs.make(0, drawn_type(context, kInt32), {logits.shape[0], samples});
  const Handle<double> memory = context.memory.temporary<double>(logits.shape[1]);
  dispatch<enabled(kMultinomial, 1)>(result.type, [&]<class T>() {
    context.steps.run([=, generator = Generator::of(context), y = result.as<T>()](Step step) {
      const std::span<double> sums(step.open(memory), logits.shape[1]);
      for (int64_t row = 0; row < logits.shape[0]; ++row) {
        accumulate_weights({step, logits}, row, sums);
        for (T& sample : std::span(step.open(y) + row * samples, samples)) {
          const double drawn = step.open(generator)->template uniform<double>() * sums.back();
          sample = static_cast<T>(std::upper_bound(sums.begin(), sums.end() - 1, drawn) - sums.begin());
        }
      }
    });
  });
}

}  // namespace

OPKILN_KERNEL(RandomUniform, draw_uniformly<kRandomUniform>);
OPKILN_KERNEL(RandomUniformLike, draw_uniformly<kRandomUniformLike>);
OPKILN_KERNEL(RandomNormal, draw_normally<kRandomNormal>);
OPKILN_KERNEL(RandomNormalLike, draw_normally<kRandomNormalLike>);
OPKILN_KERNEL(Bernoulli, bernoulli);
OPKILN_KERNEL(Multinomial, multinomial);

}  // namespace opkiln
