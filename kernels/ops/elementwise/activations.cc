// The activation functions that most models have.
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"

namespace opkiln {
namespace {

using curves::at_least;
using curves::at_most;

constexpr Declaration kRelu{.id = "Relu", .arguments = {input(0, kFloats).since(14, kSigned)}};
constexpr Declaration kClip{.id = "Clip",
                            .signature = "input min?:0 max?:0 -> output",
                            .attributes = {"max:float min:float"},
                            .arguments = {input(0, kFloats).since(12, kIntegers)}};
constexpr Declaration kLeakyRelu{
    .id = "LeakyRelu", .attributes = {"alpha:float"}, .arguments = {input(0, kFloats)}};
constexpr Declaration kSigmoid{.id = "Sigmoid", .arguments = {input(0, kFloats)}};
constexpr Declaration kTanh{.id = "Tanh", .arguments = {input(0, kFloats)}};
constexpr Declaration kHardSigmoid{
    .id = "HardSigmoid", .attributes = {"alpha:float beta:float"}, .arguments = {input(0, kFloats)}};
constexpr Declaration kHardSwish{.id = "HardSwish", .since = 14, .arguments = {input(0, kFloats)}};

void relu(Context& context) {
  map_input<enabled(kRelu)>(context, []<class T>(T x) { return at_least<T>(x, 0); });
}

Effect relu_effect(Context& /*context*/, int /*fed_input*/) {
  return {.kind = Effect::Kind::kClamp, .low = 0, .high = std::numeric_limits<float>::infinity()};
}

// The bounds were attributes until opset 11.
template <class T>
T bound(Context& context, const char* attribute, int index, T otherwise) {
  if (context.inputs.has(index)) {
    require(context.inputs.value(index).count() == 1, "a bound must have one element");
    return *context.parameters.read(index).as<T>();
  }
  return context.attributes.has(attribute) ? static_cast<T>(context.attributes.required<float>(attribute))
                                           : otherwise;
}

template <class T>
struct Bounds {
  T low, high;

  explicit Bounds(Context& context)
      : low(bound(context, "min", 1, std::numeric_limits<T>::lowest())),
        high(bound(context, "max", 2, std::numeric_limits<T>::max())) {}
  T operator()(T x) const { return at_most(at_least(x, low), high); }
};

void clip(Context& context) {
  const ElementType type = common_type(context);
  dispatch<enabled(kClip)>(type, [&]<class T>() { map_elements<T>(context, type, Bounds<T>(context)); });
}

Effect clip_effect(Context& context, int /*fed_input*/) {
  if (!context.inputs.are_constant(1) || stored_as(common_type(context)) != kFloat) return {};
  const Bounds<float> bounds(context);
  return {.kind = Effect::Kind::kClamp, .low = bounds.low, .high = bounds.high};
}

float leaky_slope(const Context& context) { return context.attributes.get<float>("alpha", 0.01F); }

Effect leaky_effect(Context& context, int /*fed_input*/) {
  return {.kind = Effect::Kind::kLeak, .slope = leaky_slope(context)};
}

void leaky_relu(Context& context) {
  const float alpha = leaky_slope(context);
  map_input<enabled(kLeakyRelu)>(context, [=](auto x) { return x < 0 ? alpha * x : x; });
}

struct Sigmoid {
  [[gnu::flatten]] auto operator()(auto x) const { return curves::sigmoid(x); }
};

void sigmoid(Context& context) { map_input<enabled(kSigmoid)>(context, Sigmoid(), kCurveCost); }

void hyperbolic_tangent(Context& context) {
  map_input<enabled(kTanh)>(
      context, [](auto x) { return curves::tanh(x); }, kCurveCost);
}

void hard_sigmoid(Context& context) {
  const float alpha = context.attributes.get<float>("alpha", 0.2F);
  const float beta = context.attributes.get<float>("beta", 0.5F);
  map_input<enabled(kHardSigmoid)>(
      context, [=]<class T>(T x) { return at_most<T>(at_least<T>(alpha * x + beta, 0), 1); });
}

void hard_swish(Context& context) { map_input<enabled(kHardSwish)>(context, curves::HardSwish()); }

}  // namespace

OPKILN_FUSABLE_KERNEL(Relu, relu_effect, relu);
OPKILN_FUSABLE_KERNEL(Clip, clip_effect, clip);
OPKILN_FUSABLE_KERNEL(LeakyRelu, leaky_effect, leaky_relu);
OPKILN_FUSABLE_KERNEL(Sigmoid, curve_effect<Sigmoid>, sigmoid);
OPKILN_KERNEL(Tanh, hyperbolic_tangent);
OPKILN_KERNEL(HardSigmoid, hard_sigmoid);
OPKILN_FUSABLE_KERNEL(HardSwish, curve_effect<curves::HardSwish>, hard_swish);

}  // namespace opkiln
