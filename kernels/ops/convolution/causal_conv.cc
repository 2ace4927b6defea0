// A depthwise convolution over time that carries its last inputs from one run to the next.
#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"
#include "ops/shared/lanes.h"
#include "ops/shared/shaped_input.h"
#include "ops/shared/workspace.h"

namespace opkiln {
namespace {

constexpr Declaration kCausalConvWithState{
    .id = "CausalConvWithState", .since = 27, .arguments = {input(0, kSingles)}};
constexpr Declaration kMsCausalConvWithState{.id = "MsCausalConvWithState",
                                             .arguments = {input(0, kSingles)}};

struct Convolution {
  Source<float> input, filters, biases, old_state;
  Handle<float> output, new_state;
  int64_t channels, length, taps;
  bool swishes;

  // `line` takes a channel's past and then its input.
  [[gnu::flatten]] void operator()(Step step, int64_t first, int64_t last, float* line) const {
    const float *x = step.open(input), *weights = step.open(filters);
    const float *bias = step.open(biases), *past = step.open(old_state);
    float *y = step.open(output), *present = step.open(new_state);
    const int64_t carried = taps - 1;
    for (int64_t row = first, channel = first % channels; row < last; ++row) {
      const float* kernel = weights + channel * taps;
      for (int64_t i = 0; i < carried; ++i) line[i] = past != nullptr ? past[row * carried + i] : 0;
      lanes::each<float>(0, length, [&](auto at) { at.store(line + carried, at.load(x + row * length)); });
      lanes::each<float>(0, length, [&](auto at) {
        auto sum = at.splat(bias != nullptr ? bias[channel] : 0);
        for (int64_t tap = 0; tap < taps; ++tap) sum += kernel[tap] * at.load(line + tap);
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
  require(x.rank() == 3 && context.attributes.get<int64_t>("ndim", 1) == 1,
          "the input must be [batch, channel, time]");
  const int64_t channels = x.shape[1];
  const int64_t length = x.shape[2];
  const int64_t taps = context.inputs.plain(1).shape.back();
  const Shape state = {x.shape[0], channels, taps - 1};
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
      .swishes = context.attributes.choice("activation", "none|silu|swish") != 0};
  run_with_workspace<float>(context, x.shape.count(0, 2), taps * (length / 4 + 8), length + taps,
                            convolution);
}

}  // namespace

OPKILN_KERNEL(CausalConvWithState, causal_conv);
OPKILN_KERNEL(MsCausalConvWithState, causal_conv);

}  // namespace opkiln
