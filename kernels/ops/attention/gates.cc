// The gates around linear attention and shared experts.
#include <cmath>

#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"
#include "ops/shared/float_rows.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr TypeArgument kReal = input(0, kSingles);

constexpr Declaration kMsGatedAdd{
    .id = "MsGatedAdd", .signature = "X Y:0 gate:0 -> output", .arguments = {kReal}};
constexpr Declaration kMsGatedRMSNorm{.id = "MsGatedRMSNorm",
                                      .signature = "X scale:0 gate:0 -> Y",
                                      .attributes = {"activation:silu|swish|sigmoid epsilon:float"},
                                      .arguments = {kReal}};
constexpr Declaration kMsLinearAttentionGate{
    .id = "MsLinearAttentionGate",
    .signature = "a dt_bias:float decay_scale:float b?:0 -> decay beta",
    .arguments = {kReal}};

// Calls `work(step, row)` for each run of `width` elements.
template <class Work>
void for_each_row(Context& context, const Tensor& x, int64_t width, const Work& work) {
  if (x.count() == 0) return;
  context.steps.run_parallel(x.count() / width, 2 * width,
                             [=](Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
                               for (int64_t row = first; row < last; ++row) work(step, row);
                             });
}

void gated_add(Context& context) {
  const Tensor& x = context.inputs.plain(0, kFloat);
  require(x.rank() > 0, "the input has no axis");
  Shape rows = x.shape;
  rows[x.rank() - 1] = 1;
  const Source<float> terms = x.as<float>(), gated = optional_floats(context, 1, x.shape),
                      gates = optional_floats(context, 2, rows);
  const Handle<float> y = context.outputs.make(0, x.type, x.shape).as<float>();
  const int64_t width = x.shape.back();
  for_each_row(context, x, width, [=](Step step, int64_t row) {
    std::memcpy(step.open(y) + row * width, step.open(terms) + row * width, width * sizeof(float));
    add_multiple(step.open(y) + row * width, step.open(gates)[row], step.open(gated) + row * width, width);
  });
}

void gated_rms_norm(Context& context) {
  const Tensor& x = context.inputs.plain(0, kFloat);
  const int64_t width = context.inputs.value(1).count();
  require(width > 0 && x.shape.back() % width == 0, "the scale does not fit the input");
  const Source<float> all = x.as<float>(), scales = optional_floats(context, 1, {width}),
                      gates = optional_floats(context, 2, x.shape);
  const Handle<float> y = context.outputs.make(0, x.type, x.shape).as<float>();
  const float epsilon = context.attributes.get<float>("epsilon", 1e-5F);
  const bool is_sigmoid = context.attributes.choice("activation") == 2;
  for_each_row(context, x, width, [=](Step step, int64_t row) {
    const float *from = step.open(all) + row * width, *gate = step.open(gates) + row * width,
                *scale = step.open(scales);
    const float factor = 1 / std::sqrt(dot_product(from, from, width) / static_cast<float>(width) + epsilon);
    vectorized(width, [=, to = step.open(y) + row * width](int64_t i) {
      to[i] = from[i] * factor * scale[i] * (is_sigmoid ? 1 : gate[i]) * curves::sigmoid(gate[i]);
    });
  });
}

void linear_attention_gate(Context& context) {
  const Tensor& x = context.inputs.plain(0, kFloat);
  const int64_t heads = x.shape.back();
  const Source<float> a = x.as<float>(), biases = optional_floats(context, 1, {heads}),
                      scales = optional_floats(context, 2, {heads});
  const Source<float> b = optional_floats(context, 3, x.shape);
  require(b != nullptr || !context.outputs.has(1), "beta needs the input b");
  const Handle<float> decay = context.outputs.make(0, x.type, x.shape).as<float>();
  const Handle<float> beta =
      context.outputs.has(1) ? context.outputs.make(1, x.type, x.shape).as<float>() : nullptr;
  for_each_row(context, x, heads, [=](Step step, int64_t row) {
    for (int64_t head = 0, at = row * heads; head < heads; ++head, ++at) {
      step.open(decay)[at] =
          step.open(scales)[head] * curves::softplus(step.open(a)[at] + step.open(biases)[head]);
      if (beta != nullptr) step.open(beta)[at] = curves::sigmoid(step.open(b)[at]);
    }
  });
}

}  // namespace

OPKILN_KERNEL(MsGatedAdd, gated_add);
OPKILN_KERNEL(MsGatedRMSNorm, gated_rms_norm);
OPKILN_KERNEL(MsLinearAttentionGate, linear_attention_gate);

}  // namespace opkiln
