// An LSTM with 8-bit weights. It quantises the whole input, and the hidden state at each step, by their
// ranges.
#include "base/vectorize.h"
#include "ops/common/byte_weights.h"
#include "ops/common/curves.h"
#include "ops/common/lstm.h"
#include "ops/common/shaped_input.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

using curves::at_least;
using curves::at_most;

constexpr Declaration kMsDynamicQuantizeLSTM{.id = "MsDynamicQuantizeLSTM", .arguments = {input(1, kBytes)}};

constexpr int kFirstScale = 8;

struct Quantized {
  ByteWeights weights;
  int16_t* rows;
  float* scales;
};

[[gnu::flatten]] void project(const Projection& projection, Rows to, Rows from, int64_t count, bool adds) {
  const Quantized quantized = *static_cast<const Quantized*>(projection.weights);
  const int64_t depth = projection.depth;
  float low = 0;
  float high = 0;
  for (int64_t row = 0; row < count; ++row) {
    for (int64_t i = 0; i < depth; ++i) {
      low = at_most(low, from[row][i]);
      high = at_least(high, from[row][i]);
    }
  }
  const float scale = high == low ? 1 : (high - low) / 255;
  const float zero_point = std::rint(-low / scale);
  for (int64_t row = 0; row < count; ++row) {
    vectorized(depth, [=, x = from[row], y = quantized.rows + row * quantized.weights.row_size()](int64_t i) {
      const float level = std::rint(x[i] / scale);
      y[i] = static_cast<int16_t>(level > -zero_point ? at_most(level, 255 - zero_point)
                                  : level < 0         ? -zero_point
                                                      : 0);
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
  const ByteWeights weights = pack_byte_weights(context, input, scale_input, scale_input + 1, direction);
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
