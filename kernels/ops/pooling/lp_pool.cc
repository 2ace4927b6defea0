// LpPool, GlobalLpPool and LRN: sums of powers over a neighbourhood.
#include <cmath>

#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/pooling/pooling.h"
#include "ops/reduction/reduction.h"
#include "ops/shared/along_axis.h"
#include "ops/shared/curves.h"

namespace opkiln {
namespace {

void check_power(Verdict& verdict) {
  require(verdict.attributes.get<int64_t>("p", 2) > 0, "a p that is not positive");
}

void check_power_and_window(Verdict& verdict) {
  check_power(verdict);
  limit_window(verdict);
}

constexpr Declaration kLpPool{.id = "LpPool",
                              .since = 2,
                              .attributes = {kWindowAttributes, "ceil_mode:flag p:int"},
                              .arguments = {input(0, kFloats)},
                              .classify = check_power_and_window};
constexpr Declaration kGlobalLpPool{.id = "GlobalLpPool",
                                    .since = 2,
                                    .attributes = {"p:int"},
                                    .arguments = {input(0, kFloats)},
                                    .classify = check_power};
constexpr Declaration kLRN{.id = "LRN",
                           .attributes = {"alpha:float beta:float bias:float size!:int"},
                           .arguments = {input(0, kFloats)}};

// y = |x|^exponent
template <class T>
void raise(Context& context, Source<T> x, Handle<T> y, int64_t count, T exponent) {
  context.steps.run_parallel(count, 1, [=](Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
    const auto map = [&](auto function) {
      vectorized(last - first, [=, from = step.open(x) + first, to = step.open(y) + first](int64_t i) {
        to[i] = function(from[i]);
      });
    };
    if (exponent == 2) return map([](T value) { return value * value; });
    if (exponent == T(0.5)) return map([](T value) { return std::sqrt(value); });
    if (exponent == 1) return map([](T value) { return std::fabs(value); });
    map([power = exponent](T value) { return curves::exp(power * curves::log(std::fabs(value))); });
  });
}

// `add(powers)` records their sums into `y`.
template <class T, class Add>
void norm(Context& context, const Tensor& x, Handle<T> y, int64_t count, const Add& add) {
  const auto p = static_cast<T>(context.attributes.get<int64_t>("p", 2));
  const Handle<T> powers = context.memory.temporary<T>(x.count());
  raise(context, x.as<T>(), powers, x.count(), p);
  add(powers);
  raise(context, y, y, count, 1 / p);
}

void lp_pool(Context& context) {
  const Tensor x = images_input(context, false);
  const Pooling pooling(context, x.shape);
  const Handle<void> output = images_output(context, x.type, pooling.output_shape(), false).data;
  dispatch<enabled(kLpPool)>(x.type, [&]<class T>() {
    const Handle<T> y = output.as<T>();
    norm(context, x, y, pooling.output_shape().count(),
         [&](Source<T> powers) { pooling.record(context, powers, y, T{0}, lanes::kPlus, Pooling::kAsItIs); });
  });
}

void global_lp_pool(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  const View y = reduced_output(context, x, spatial_axes(x), true);
  dispatch<enabled(kGlobalLpPool)>(x.type, [&]<class T>() {
    norm(context, x, y.data.as<T>(), y.shape.count(), [&](Source<T> powers) {
      reduce<T, Sum>(context, y, view_of(powers, sizeof(T), x.shape, x.layout));
    });
  });
}

// In either layout, the channels of one item are a run of memory, which is added to itself at each distance.
void local_response_normalization(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  const AlongAxis along = along_axis(x.shape, x.layout, x.shape.axis(1));
  const auto size = context.attributes.required<int64_t>("size");
  require(size > 0, "size must be positive");
  const int64_t before = lanes::kLesser((size - 1) / 2, along.size),
                after = lanes::kLesser(size / 2, along.size);
  const float alpha = context.attributes.get<float>("alpha", 1e-4F) / static_cast<float>(size);
  const float beta = context.attributes.get<float>("beta", 0.75F),
              bias = context.attributes.get<float>("bias", 1);
  const Tensor& y = context.outputs.make(0, x.type, x.shape, x.layout);
  const int64_t run = along.size * along.inner;
  dispatch<enabled(kLRN)>(x.type, [&]<class T>() {
    const auto normalize = [=, input = x.as<T>(), output = y.as<T>()](Step step, int64_t first,
                                                                      int64_t last) OPKILN_FLATTEN {
      for (int64_t item = first; item < last; ++item) {
        const T* from = step.open(input) + item * run;
        T* to = step.open(output) + item * run;
        vectorized(run, [=](int64_t i) { to[i] = 0; });
        for (int64_t shift = -before * along.inner; shift <= after * along.inner; shift += along.inner) {
          lanes::each<T>(shift < 0 ? -shift : 0, shift < 0 ? run : run - shift, [=](auto at) {
            const auto neighbour = decltype(at){at.index + shift}.load(from);
            at.store(to, at.load(to) + neighbour * neighbour);
          });
        }
        vectorized(run, [=](int64_t i) {
          to[i] = from[i] * curves::exp(-beta * curves::log(bias + alpha * to[i]));
        });
      }
    };
    context.steps.run_parallel(along.outer, 4 * run, normalize);
  });
}

}  // namespace

OPKILN_KERNEL(LpPool, lp_pool);
OPKILN_KERNEL(GlobalLpPool, global_lp_pool);
OPKILN_KERNEL(LRN, local_response_normalization);

}  // namespace opkiln
