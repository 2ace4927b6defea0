// Operators that ONNX once had as experiments, and that old converters wrote.
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"

namespace opkiln {
namespace {

constexpr TypeArgument kReal = input(0, kFloats);
constexpr const char* kAlphaBeta = "alpha:float beta:float";

constexpr Declaration kAffine{.id = "Affine", .attributes = {kAlphaBeta}, .arguments = {kReal}};
constexpr Declaration kScale{.id = "Scale", .attributes = {"scale:float"}, .arguments = {kReal}};
constexpr Declaration kScaledTanh{.id = "ScaledTanh", .attributes = {kAlphaBeta}, .arguments = {kReal}};
constexpr Declaration kParametricSoftplus{
    .id = "ParametricSoftplus", .attributes = {kAlphaBeta}, .arguments = {kReal}};

void require_images(Verdict& verdict) { require(verdict.input(0).rank <= 4, "more than 4 axes"); }

constexpr Declaration kImageScaler{.id = "ImageScaler",
                                   .attributes = {"bias:floats scale:float"},
                                   .arguments = {input(0, kSingles)},
                                   .classify = require_images};

float factor(const Context& context, const char* name) { return context.attributes.get<float>(name, 1); }

void affine(Context& context) {
  map_input<enabled(kAffine)>(
      context, [alpha = factor(context, "alpha"), beta = context.attributes.get<float>("beta", 0)](auto x) {
        return alpha * x + beta;
      });
}

void scale(Context& context) {
  map_input<enabled(kScale)>(context, [scale = factor(context, "scale")](auto x) { return scale * x; });
}

void scaled_tanh(Context& context) {
  const float alpha = factor(context, "alpha"), beta = factor(context, "beta");
  map_input<enabled(kScaledTanh)>(
      context, [=](auto x) { return alpha * curves::tanh(beta * x); }, kCurveCost);
}

void parametric_softplus(Context& context) {
  const float alpha = factor(context, "alpha"), beta = factor(context, "beta");
  map_input<enabled(kParametricSoftplus)>(
      context, [=](auto x) { return alpha * curves::softplus(beta * x); }, 2 * kCurveCost);
}

struct ScaleAndShift {
  float operator()(float x, float bias) const { return scale * x + bias; }

  float scale;
};

void image_scaler(Context& context) {
  static constexpr float kNoBias = 0;
  const Tensor& x = context.inputs.tensor(0);
  const std::span<const float> bias = context.attributes.list<float>("bias");
  require(x.rank() == 4 && (bias.empty() || std::ssize(bias) == x.shape[1]),
          "the input must be images with a channel for each bias");
  const View operands[] = {
      context.outputs.make_in_place(0, x.type, x.shape, x.layout).view(), x.view(),
      view_of(bias.empty() ? &kNoBias : bias.data(), sizeof(float), {bias.empty() ? 1 : x.shape[1], 1, 1})};
  context.steps.sweep({x.shape, operands, combine_plane<ScaleAndShift, true, float, float>,
                       &context.memory.keep(ScaleAndShift{factor(context, "scale")})});
}

}  // namespace

OPKILN_KERNEL(Affine, affine);
OPKILN_KERNEL(Scale, scale);
OPKILN_KERNEL(ScaledTanh, scaled_tanh);
OPKILN_KERNEL(ParametricSoftplus, parametric_softplus);
OPKILN_KERNEL(ImageScaler, image_scaler);

}  // namespace opkiln
