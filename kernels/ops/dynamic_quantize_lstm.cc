// An LSTM with 8-bit weights. It quantises the whole input, and the hidden state at each step, by their
// ranges.
#include "base/vectorize.h"
#include "ops/common/dynamic_quantization.h"
#include "ops/common/lanes.h"
#include "ops/common/lstm.h"
#include "ops/common/packed_bytes.h"
#include "ops/common/shaped_input.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kMsDynamicQuantizeLSTM{.id = "MsDynamicQuantizeLSTM", .arguments = {input(1, kBytes)}};

constexpr int kFirstScale = 8;

struct Quantized {
  PackedBytes weights;
  int16_t* rows;
  float* scales;
};

[[gnu::flatten]] void project(const Projection& projection, Rows to, Rows from, int64_t count, bool adds) {
  const Quantized quantized = *static_cast<const Quantized*>(projection.weights);
  const int64_t depth = projection.depth;
  float low = 0;
  float high = 0;
  for (int64_t row = 0; row < count; ++row) {
    const auto element = [x = from[row]](auto at) { return at.load(x); };
    low = lanes::fold(depth, low, lanes::kLesser, element);
    high = lanes::fold(depth, high, lanes::kGreater, element);
  }
  const float scale = high == low ? 1 : (high - low) / 255;
  const auto least = static_cast<float>(-round_within(-low / scale, 0, 255));
  for (int64_t row = 0; row < count; ++row) {
    vectorized(depth, [=, x = from[row], y = quantized.rows + row * quantized.weights.row_size()](int64_t i) {
      y[i] = static_cast<int16_t>(round_within(x[i] / scale, least, least + 255));
    });
  }
  vectorized(projection.columns,
             [=](int64_t i) { quantized.scales[i] = scale * quantized.weights.scales[i]; });
  quantized.weights.multiply(quantized.rows, count,
                             {.scale = quantized.scales,
                              .shift = projection.bias,
                              .residual = adds ? to.data : nullptr,
                              .result = to.data,
                              .row_stride = to.stride},
                             projection.pool);
}

Projection quantized_weights(Context& context, const Recurrence& recurrence, int input, int direction) {
  Projection projection = recurrence.bare_projection(input, direction, 0, kLstmGates);
  shaped_input(context, input, context.value(input).type,
               {recurrence.directions(), projection.depth, projection.columns});
  const int scale_input = kFirstScale + 2 * (input - Recurrence::kW);
  const PackedBytes weights = pack_bytes(context, input, scale_input, scale_input + 1, direction);
  const int64_t rows = input == Recurrence::kW ? context.value(0).shape.count(0, 2) : recurrence.batch();
  projection.function = project;
  projection.weights = &context.keep(Quantized{weights, context.temporary<int16_t>(rows * weights.row_size()),
                                               context.scratch<float>(weights.columns)});
  return projection;
}

void lstm(Context& context) {
  for (int index = kFirstScale; index < kFirstScale + 4; ++index) context.read(index);
  long_short_term_memory(context, quantized_weights);
}

}  // namespace

OPKILN_KERNEL(MsDynamicQuantizeLSTM, lstm);

}  // namespace opkiln
