// The way into and out of the NCHWc layout, and its convolution.
#include <limits>

#include "ops/convolution/blocked.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/depthwise.h"
#include "ops/kernel.h"
#include "ops/matrices/fused_activation.h"
#include "ops/movement/views.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

void classify(Verdict& verdict) {
  classify_convolution(verdict);
  classify_activation(verdict);
  require_known_block(verdict);
}

constexpr Declaration kNchwcConv{
    .id = "NchwcConv",
    .signature = "X W:0 B?:0 Sum?:0 -> Y",
    .attributes = {kWindowAttributes, kActivationAttribute, "activation_params:floats group:int"},
    .arguments = {input(0, kFloat)},
    .features = kGroupings | kActivations,
    .classify = classify,
    .check_constants = check_filters<1, 2>};
constexpr Declaration kNchwcReorderInput{.id = "NchwcReorderInput",
                                         .attributes = {"channels_last:flag"},
                                         .arguments = {input(0, kFloat)},
                                         .classify = require_known_block};
constexpr Declaration kNchwcReorderOutput{.id = "NchwcReorderOutput",
                                          .attributes = {"channels!:int channels_last:flag"},
                                          .arguments = {input(0, kFloat)},
                                          .classify = require_known_block};

// The last block may have fewer channels in `images`.
void copy_channels(Context& context, const View& images, const View& blocked, bool to_blocked) {
  const int64_t block = blocked.shape[2], whole = images.shape[1] / block, rest = images.shape[1] % block;
  const auto copy = [&](const View& plain, const View& blocks) {
    to_blocked ? context.steps.copy(blocks, plain) : context.steps.copy(plain, blocks);
  };
  copy(split_channels(images.slice(1, 0, whole * block), block), blocked.slice(1, 0, whole));
  if (rest > 0)
    copy(split_channels(images.slice(1, whole * block, rest), rest),
         blocked.slice(1, whole, 1).slice(2, 0, rest));
}

void reorder_input(Context& context) {
  const int64_t block = channel_block(context);
  View x = context.inputs.tensor(0).view();
  require(x.shape.rank() == 4, "the input must be images");
  if (context.attributes.flag("channels_last")) x = x.permuted({0, 3, 1, 2});
  Shape shape = x.shape;
  shape[1] = (shape[1] + block - 1) / block * block;
  const Tensor& y = context.outputs.make(0, kFloat, shape);
  if (shape != x.shape) context.steps.clear(y.view());
  copy_channels(context, x, blocked_view(y, block), true);
}

void reorder_output(Context& context) {
  const int64_t block = channel_block(context);
  const Tensor& x = blocked_input(context, 0, block);
  const auto channels = context.attributes.required<int64_t>("channels");
  require(channels > 0 && channels <= x.shape[1], "channels is out of range");
  const View y = context.attributes.flag("channels_last")
                     ? context.outputs.make(0, kFloat, {x.shape[0], x.shape[2], x.shape[3], channels})
                           .view()
                           .permuted({0, 3, 1, 2})
                     : context.outputs.make(0, kFloat, {x.shape[0], channels, x.shape[2], x.shape[3]}).view();
  copy_channels(context, y, blocked_view(x, block), false);
}

View temporary_images(Context& context, const Shape& shape) {
  return view_of(context.memory.temporary<float>(shape.count()), sizeof(float), shape, Layout::kChannelsLast);
}

View unblocked(Context& context, const Tensor& blocked, int64_t block) {
  const View images = temporary_images(context, blocked.shape);
  copy_channels(context, images, blocked_view(blocked, block), false);
  return images;
}

// Filters are innermost, in blocks. Channels come just before them in blocks too, if there are enough.
Tensor unblocked_weights(Context& context, int64_t block) {
  Tensor weights = context.inputs.plain(1, kFloat);
  require(weights.rank() == 4 && weights.shape[0] % block == 0, "the filters are not in whole blocks");
  const int64_t channels = weights.shape[1], inner = channels < block ? 1 : block,
                taps = weights.shape.count(2, 4);
  require(channels % inner == 0, "the channels are not in whole blocks");
  const View from =
      view_of(weights.data, sizeof(float), {weights.shape[0] / block, channels / inner, taps, inner, block})
          .permuted({0, 4, 1, 3, 2});
  const Source<float> plain = context.memory.pack<float>(
      weights.constancy, weights.count(),
      [=](Step step, float* to) { Sweep::copy(view_of(to, sizeof(float), from.shape), from).run(step); });
  weights.data = view_of(plain, sizeof(float), {}).data;
  return weights;
}

void blocked_conv(Context& context) {
  const int64_t block = channel_block(context);
  const Tensor weights = unblocked_weights(context, block);
  const bool is_blocked = context.inputs.tensor(0).rank() != 4 || context.inputs.tensor(0).shape[1] >= block;
  const Convolution convolution =
      convolution_of(context,
                     is_blocked ? unblocked(context, blocked_input(context, 0, block), block)
                                : context.inputs.tensor(0).view(),
                     weights);
  const Shape shape = convolution.output_shape();
  const View result = temporary_images(context, shape);
  const Tensor sums = {.type = kFloat, .layout = Layout::kChannelsLast, .data = result.data, .shape = shape};
  OutputStage stage(sums, shape[1]);
  stage.epilogue.shift = optional_floats(context, 2, {shape[1]});
  if (context.inputs.has(3))
    stage.epilogue.residual =
        unblocked(context, shaped_input(context, 3, kFloat, shape), block).data.as<float>();
  activate<enabled(kNchwcConv, Feature::kCurvedActivation)>(context, stage);
  if (enabled(kNchwcConv, Feature::kGrouped) && convolution.is_depthwise()) {
    convolve_depthwise(context, convolution, stage.epilogue);
  } else {
    convolve(context, convolution, stage.epilogue);
  }
  copy_channels(context, result, blocked_view(context.outputs.make(0, kFloat, shape), block), true);
}

}  // namespace

OPKILN_KERNEL(NchwcConv, blocked_conv);
OPKILN_KERNEL(NchwcReorderInput, reorder_input);
OPKILN_KERNEL(NchwcReorderOutput, reorder_output);

}  // namespace opkiln
