// A depthwise convolution over time that carries its last inputs from one run to the next.
#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"
#include "ops/shared/lanes.h"
#include "ops/shared/shaped_input.h"
#include "ops/shared/thread_memory.h"

namespace opkiln {
namespace {

constexpr Declaration kCausalConvWithState{
    .id = "CausalConvWithState",
    .since = 27,
    .signature = "input weight:0 bias?:0 past_state?:0 -> output present_state",
    .attributes = {"activation:none|silu|swish dilation:1 dilation:int@1"},
    .arguments = {input(0, kSingles)}};
constexpr Declaration kMsCausalConvWithState{
    .id = "MsCausalConvWithState",
    .signature = "input weight:0 bias?:0 past_state?:0 -> output present_state",
    .attributes = {"activation:none|silu|swish dilation:1 dilation:int@1 ndim:1",
                   "channels_last:0 input_channel_offset:0 input_channels:0 state_channels_last:-1|0 "
                   "state_length:0 state_update_capacity:0 state_window:0"},
    .arguments = {input(0, kSingles)}};

struct Convolution {
  Source<float> input, filters, biases, old_state;
  Handle<float> output, new_state;
  int64_t channels, length, taps, dilation;
  bool swishes;

  // `line` takes a channel's past and then its input.
  [[gnu::flatten]] void operator()(Step step, int64_t first, int64_t last, float* line) const {
    const float *x = step.open(input), *weights = step.open(filters);
    const float *bias = step.open(biases), *past = step.open(old_state);
    float *y = step.open(output), *present = step.open(new_state);
    const int64_t carried = (taps - 1) * dilation;
    for (int64_t row = first, channel = first % channels; row < last; ++row) {
      const float* kernel = weights + channel * taps;
      for (int64_t i = 0; i < carried; ++i) line[i] = past != nullptr ? past[row * carried + i] : 0;
      lanes::each<float>(0, length, [&](auto at) { at.store(line + carried, at.load(x + row * length)); });
      lanes::each<float>(0, length, [&](auto at) {
        auto sum = at.splat(bias != nullptr ? bias[channel] : 0);
        for (int64_t tap = 0; tap < taps; ++tap) sum += kernel[tap] * at.load(line + tap * dilation);
        at.store(y + row * length, sum);
      });
      for (int64_t i = 0; i < carried; ++i) present[row * carried + i] = line[length + i];
      if (++channel == channels) channel = 0;
    }
    if (!swishes) return;
    vectorized((last - first) * length,
               [sums = y + first * length](int64_t i) { sums[i] *= curves::sigmoid(sums[i]); });
  }
};

void causal_conv(Context& context) {
  const Tensor& x = context.inputs.plain(0, kFloat);
  require(x.rank() == 3, "the input must be [batch, channel, time]");
  const int64_t channels = x.shape[1];
  const int64_t length = x.shape[2];
  const int64_t taps = context.inputs.plain(1).shape.back();
  const auto dilation = context.attributes.get<int64_t>("dilation", 1);
  require(dilation > 0, "dilation must be positive");
  const Shape state = {x.shape[0], channels, Shape{taps - 1, dilation}.count()};
  const Convolution convolution = {
      .input = x.as<float>(),
      .filters = shaped_input(context, 1, kFloat, {channels, 1, taps}).as<float>(),
      .biases = optional_floats(context, 2, {channels}),
      .old_state = optional_floats(context, 3, state),
      .output = context.outputs.make(0, x.type, x.shape).as<float>(),
      .new_state = context.outputs.make(1, x.type, state).as<float>(),
      .channels = channels,
      .length = length,
      .taps = taps,
      .dilation = dilation,
      .swishes = context.attributes.choice("activation") != 0};
  run_with_thread_memory<float>(context, x.shape.count(0, 2), taps * (length / 4 + 8), length + state[2],
                                convolution);
}

}  // namespace

OPKILN_KERNEL(CausalConvWithState, causal_conv);
OPKILN_KERNEL(MsCausalConvWithState, causal_conv);

}  // namespace opkiln
