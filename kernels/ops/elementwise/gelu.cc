// Gelu, its approximations, and Swish, which is one of them.
#include "base/vectorize.h"
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"

namespace opkiln {
namespace {

constexpr TypeArgument kReal = input(0, kFloats);

constexpr Declaration kGelu{
    .id = "Gelu", .since = 20, .attributes = {"approximate:none|tanh"}, .arguments = {kReal}};
constexpr Declaration kSwish{.id = "Swish", .since = 24, .attributes = {"alpha:float"}, .arguments = {kReal}};
constexpr Declaration kMsGelu{.id = "MsGelu", .arguments = {kReal}};
constexpr Declaration kMsBiasGelu{.id = "MsBiasGelu", .signature = "A B:0 -> C", .arguments = {kReal}};
constexpr Declaration kMsFastGelu{.id = "MsFastGelu", .signature = "X bias?:0 -> Y", .arguments = {kReal}};
constexpr Declaration kMsQuickGelu{.id = "MsQuickGelu", .attributes = {"alpha:float"}, .arguments = {kReal}};

constexpr auto kByErf = [](auto x) { return curves::gelu(x); };
constexpr auto kByTanh = [](auto x) { return curves::tanh_gelu(x); };
constexpr int kCost = 2 * kCurveCost;

// Sets output 0 to `function(x + bias)`, where the bias lies along the last axis.
template <TypeSet kEnabled, class Function>
void map_biased(Context& context, Function function) {
  const Tensor& x = context.inputs.plain(0);
  const Tensor& bias = context.inputs.plain(1, x.type);
  const int64_t width = x.shape.back();
  require(x.rank() > 0 && bias.shape == Shape{width}, "the bias must be as long as the last axis");
  const Tensor& y = context.outputs.make_in_place(0, x.type, x.shape);
  if (width == 0) return;
  dispatch<kEnabled>(x.type, [&]<class T>() {
    const auto rows = [=, from = x.as<T>(), shift = bias.as<T>(), to = y.as<T>()](
                          Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
      for (int64_t row = first; row < last; ++row) {
        vectorized(width,
                   [=, in = step.open(from) + row * width, terms = step.open(shift),
                    out = step.open(to) + row * width](int64_t i) { out[i] = function(in[i] + terms[i]); });
      }
    };
    context.steps.run_parallel(x.count() / width, width * kCost / 2, rows);
  });
}

void gelu(Context& context) {
  if (context.attributes.choice("approximate") == 1)
    return map_input<enabled(kGelu)>(context, kByTanh, kCost);
  map_input<enabled(kGelu)>(context, kByErf, kCost);
}

void exact_gelu(Context& context) { map_input<enabled(kMsGelu)>(context, kByErf, kCost); }

void bias_gelu(Context& context) { map_biased<enabled(kMsBiasGelu)>(context, kByErf); }

void fast_gelu(Context& context) {
  if (context.inputs.has(1)) return map_biased<enabled(kMsFastGelu)>(context, kByTanh);
  map_input<enabled(kMsFastGelu)>(context, kByTanh, kCost);
}

struct SelfGate {
  float alpha;

  template <class T>
  T operator()(T x) const {
    return x * curves::sigmoid(alpha * x);
  }
};

void swish(Context& context) {
  map_input<enabled(kSwish)>(context, SelfGate{context.attributes.get<float>("alpha", 1)}, kCurveCost);
}

void quick_gelu(Context& context) {
  map_input<enabled(kMsQuickGelu)>(context, SelfGate{context.attributes.get<float>("alpha", 1.702F)},
                                   kCurveCost);
}

}  // namespace

OPKILN_KERNEL(Gelu, gelu);
OPKILN_KERNEL(Swish, swish);
OPKILN_KERNEL(MsGelu, exact_gelu);
OPKILN_KERNEL(MsBiasGelu, bias_gelu);
OPKILN_KERNEL(MsFastGelu, fast_gelu);
OPKILN_KERNEL(MsQuickGelu, quick_gelu);

}  // namespace opkiln
