// The activation functions that few models have.
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"

namespace opkiln {
namespace {

constexpr TypeArgument kReal = input(0, kFloats);

constexpr Declaration kElu{.id = "Elu", .since = 6, .attributes = {"alpha:float"}, .arguments = {kReal}};
constexpr Declaration kSelu{
    .id = "Selu", .since = 6, .attributes = {"alpha:float gamma:float"}, .arguments = {kReal}};
constexpr Declaration kCelu{.id = "Celu", .since = 12, .attributes = {"alpha:float"}, .arguments = {kReal}};
constexpr Declaration kSoftplus{.id = "Softplus", .arguments = {kReal}};
constexpr Declaration kSoftsign{.id = "Softsign", .arguments = {kReal}};
constexpr Declaration kMish{.id = "Mish", .since = 18, .arguments = {kReal}};
constexpr Declaration kShrink{
    .id = "Shrink", .since = 9, .attributes = {"bias:float lambd:float"}, .arguments = {input(0, kNumbers)}};
constexpr Declaration kThresholdedRelu{
    .id = "ThresholdedRelu", .attributes = {"alpha:float"}, .arguments = {kReal}};

// Near zero the subtraction would cancel most digits.
float exp_minus_one(float x) {
  return std::fabs(x) < 0.03F ? x + x * x * (0.5F + x * (1.0F / 6)) : curves::exp(x) - 1;
}
double exp_minus_one(double x) { return std::expm1(x); }

// Elu, Selu and Celu are this with different parameters.
struct ExponentialUnit {
  float above, below, rate;

  template <class T>
  T operator()(T x) const {
    return x > 0 ? above * x : below * exp_minus_one(rate * x);
  }
};

void elu(Context& context) {
  map_input<enabled(kElu)>(context, ExponentialUnit{1, context.attributes.get<float>("alpha", 1), 1},
                           kCurveCost);
}

void selu(Context& context) {
  const float alpha = context.attributes.get<float>("alpha", 1.67326319F);
  const float gamma = context.attributes.get<float>("gamma", 1.05070102F);
  map_input<enabled(kSelu)>(context, ExponentialUnit{gamma, gamma * alpha, 1}, kCurveCost);
}

void celu(Context& context) {
  const float alpha = context.attributes.get<float>("alpha", 1);
  require(alpha != 0, "alpha cannot be 0");
  map_input<enabled(kCelu)>(context, ExponentialUnit{1, alpha, 1 / alpha}, kCurveCost);
}

void softplus(Context& context) {
  map_input<enabled(kSoftplus)>(
      context, [](auto x) { return curves::softplus(x); }, 2 * kCurveCost);
}

void softsign(Context& context) {
  map_input<enabled(kSoftsign)>(context, [](auto x) { return x / (1 + std::fabs(x)); });
}

// tanh(softplus(x)) is a ratio of polynomials in exp(x), and 1 to the last digit from x = 20 on.
void mish(Context& context) {
  const auto function = []<class T>(T x) {
    const T e = curves::exp(curves::at_most<T>(x, 20));
    const T n = e * (e + 2);
    return x * (n / (n + 2));
  };
  map_input<enabled(kMish)>(context, function, kCurveCost);
}

void shrink(Context& context) {
  const float bias = context.attributes.get<float>("bias", 0);
  const float limit = context.attributes.get<float>("lambd", 0.5F);
  map_input<enabled(kShrink)>(context, [=](auto x) {
    return x < -limit ? x + bias : x > limit ? x - bias : 0;
  });
}

void thresholded_relu(Context& context) {
  const float alpha = context.attributes.get<float>("alpha", 1);
  map_input<enabled(kThresholdedRelu)>(context, [=](auto x) { return x > alpha ? x : 0; });
}

}  // namespace

OPKILN_KERNEL(Elu, elu);
OPKILN_KERNEL(Selu, selu);
OPKILN_KERNEL(Celu, celu);
OPKILN_KERNEL(Softplus, softplus);
OPKILN_KERNEL(Softsign, softsign);
OPKILN_KERNEL(Mish, mish);
OPKILN_KERNEL(Shrink, shrink);
OPKILN_KERNEL(ThresholdedRelu, thresholded_relu);

}  // namespace opkiln
