// An LSTM with 8-bit weights. It quantises the whole input, and the hidden state at each step, by their
// ranges.
#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/quantized/dynamic_quantization.h"
#include "ops/quantized/packed_bytes.h"
#include "ops/recurrent/lstm.h"
#include "ops/shared/lanes.h"
#include "ops/shared/shaped_input.h"
#include "simd/byte_levels.h"

namespace opkiln {
namespace {

constexpr Declaration kMsDynamicQuantizeLSTM{
    .id = "MsDynamicQuantizeLSTM",
    .signature =
        "X:float W:int8|uint8 R:int8|uint8 B?:0 sequence_lens?:int32 initial_h?:0 initial_c?:0 P?:0 "
        "W_scale:0 "
        "W_zero_point?:1 R_scale:0 R_zero_point?:2 -> Y Y_h Y_c",
    .attributes = {kRecurrentAttributes, "input_forget:flag"},
    .arguments = {any_input(1, kBytes)},
    .classify = check_activations,
    .extras = rare_cells};

constexpr int kFirstScale = 8;

struct Quantized {
  PackedBytes weights;
  Handle<uint8_t> row;
  Handle<char> staged;
  Handle<float> scales;
};

[[gnu::flatten]] void project(Step step, const Projection& projection, Rows to, Rows from, int64_t count,
                              bool adds) {
  const Quantized quantized = *step.open(projection.weights.as<const Quantized>());
  char* staged = step.open(quantized.staged);
  float* scales = step.open(quantized.scales);
  const int64_t depth = projection.depth;
  float low = 0;
  float high = 0;
  for (int64_t row = 0; row < count; ++row) {
    const auto element = [x = step.open(from[row])](auto at) { return at.load(x); };
    low = lanes::fold(depth, low, lanes::kLesser, element);
    high = lanes::fold(depth, high, lanes::kGreater, element);
  }
  const float scale = high == low ? 1 : (high - low) / 255;
  const int zero_point = round_within(-low / scale, 0, 255);
  for (int64_t row = 0; row < count; ++row) {
    simd::narrow_to_bytes(step.open(from[row]), depth, {scale, zero_point}, 0, step.open(quantized.row));
    quantized.weights.stage(step.open(quantized.row), false, zero_point,
                            staged + row * quantized.weights.row_bytes());
  }
  vectorized(projection.columns, [=](int64_t i) { scales[i] = scale * quantized.weights.scales[i]; });
  quantized.weights.multiply(step, staged, count,
                             {.scale = step.open(quantized.scales),
                              .shift = step.open(projection.bias),
                              .residual = adds ? step.open(to.data) : nullptr,
                              .result = step.open(to.data),
                              .row_stride = to.stride});
}

Projection quantized_weights(Context& context, const ByteColumns& columns, const Recurrence& recurrence,
                             int input, int direction) {
  Projection projection = recurrence.bare_projection(input, direction, 0, kLstmGates);
  shaped_input(context, input, context.inputs.value(input).type,
               {recurrence.directions(), projection.depth, projection.columns});
  const PackedBytes weights = pack_bytes(context, columns, direction);
  const int64_t rows =
      input == Recurrence::kW ? context.inputs.value(0).shape.count(0, 2) : recurrence.batch();
  projection.function = project;
  projection.weights =
      &context.memory.keep(Quantized{weights, context.memory.temporary<uint8_t>(weights.depth),
                                     context.memory.temporary<char>(Shape{rows, weights.row_bytes()}.count()),
                                     context.memory.scratch<float>(weights.columns)});
  return projection;
}

void lstm(Context& context) {
  const ByteColumns w = read_byte_columns(context, Recurrence::kW, kFirstScale, kFirstScale + 1);
  const ByteColumns r = read_byte_columns(context, Recurrence::kR, kFirstScale + 2, kFirstScale + 3);
  long_short_term_memory(context, [&](const Recurrence& recurrence, int input, int direction) {
    return quantized_weights(context, input == Recurrence::kW ? w : r, recurrence, input, direction);
  });
}

}  // namespace

OPKILN_KERNEL(MsDynamicQuantizeLSTM, lstm);

}  // namespace opkiln
