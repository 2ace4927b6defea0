#include "ops/quantized/quantized.h"

#include <algorithm>

namespace opkiln {

Tensor zero_point_of(Context& context, int index, ElementType type) {
  if (context.inputs.has(index)) return context.inputs.plain(index, type);
  return {.type = type, .constancy = Constancy::kWeight, .data = context.memory.table<int64_t>(1)};
}

Source<int32_t> shifted(Context& context, const Tensor& zero_point, int shift) {
  const Handle<int32_t> result = context.memory.scratch<int32_t>(1);
  context.steps.run_on_change(zero_point.constancy, [=](Step step) {
    *step.open(result) = static_cast<int32_t>(Contents(step, zero_point).integer(0)) + shift;
  });
  return result;
}

ByteWeights byte_weights(Context& context, int index, int zero_point_index, int64_t columns) {
  const Tensor& weights = context.inputs.info(index);
  require(kBytes.contains(weights.type), "the weights must be of 8 bits");
  const Tensor zero_point = zero_point_of(context, zero_point_index, weights.type);
  const int64_t stride = zero_point.count() != 1;
  require(stride == 0 || (zero_point.count() == columns && zero_point.shape.back() == columns),
          "the weights need one zero point, or one for each column");
  const auto spread = [=, given = zero_point.as<uint8_t>(), flip = weights.type == kInt8 ? 128 : 0](
                          Step step, int32_t* all) OPKILN_FLATTEN {
    const uint8_t* from = step.open(given);
    if (stride == 0) return static_cast<void>(std::fill_n(all, columns, (*from ^ flip) - flip));
    vectorized(columns, [=](int64_t i) { all[i] = (from[i] ^ flip) - flip; });
  };
  return {weights.type == kInt8, context.memory.derive<int32_t>(zero_point.constancy, columns, spread),
          std::min(weights.constancy, zero_point.constancy)};
}

Source<int32_t> integer_bias(Context& context, int index, int64_t columns) {
  if (!context.inputs.has(index)) return nullptr;
  const Tensor& bias = context.inputs.plain(index, kInt32);
  require(bias.count() == columns && bias.shape.back() == columns,
          "the bias needs one entry for each column");
  return bias.as<int32_t>();
}

Requantization Requantization::read(Context& context, int index) {
  return {static_cast<float>(1 / context.parameters.number(index)),
          static_cast<int32_t>(context.inputs.has(index + 1) ? context.parameters.integer(index + 1) : 0)};
}

void Requantization::apply(Context& context, OutputStage& stage) const {
  require(kBytes.contains(stage.epilogue.type), "the result must be of 8 bits");
  stage.multiply(context, factor);
  stage.clamp(-256, 256);
  stage.epilogue.zero_point = zero_point;
}

OutputStage dequantizing_stage(Context& context, const Shape& shape, Layout layout, int64_t columns,
                               std::array<int, 3> inputs) {
  OutputStage stage(context.outputs.make(0, kFloat, shape, layout), columns);
  stage.takes_bytes = true;
  stage.multiply(context, context.inputs.plain(inputs[0]));
  stage.multiply(context, context.inputs.plain(inputs[1]));
  if (context.inputs.has(inputs[2])) stage.add(context, context.inputs.plain(inputs[2]));
  return stage;
}

}  // namespace opkiln
