#include "ops/common/quantized.h"

#include <algorithm>

namespace opkiln {

Tensor zero_point_of(Context& context, int index, ElementType type) {
  if (context.has_input(index)) return context.input(index, type);
  return {.type = type, .constancy = Constancy::kWeight, .data = context.scratch<int64_t>(1)};
}

ByteWeights byte_weights(Context& context, int index, int zero_point_index, int64_t columns) {
  const Tensor& weights = context.input_as_it_lies(index);
  require(kBytes.contains(weights.type), "the weights must be of 8 bits");
  const Tensor zero_point = zero_point_of(context, zero_point_index, weights.type);
  const int64_t step = zero_point.count() != 1;
  require(step == 0 || (zero_point.count() == columns && zero_point.shape.back() == columns),
          "the weights need one zero point, or one for each column");
  const auto spread = [=](int32_t* all) {
    for (int64_t i = 0; i < columns; ++i) all[i] = static_cast<int32_t>(zero_point.integer(i * step));
  };
  return {weights.type == kInt8,
          context.derive<int32_t>(std::min(zero_point.constancy, Constancy::kPerTrace), 0, columns, spread),
          std::min(weights.constancy, zero_point.constancy)};
}

const int32_t* integer_bias(Context& context, int index, int64_t columns) {
  if (!context.has_input(index)) return nullptr;
  const Tensor& bias = context.input(index, kInt32);
  require(bias.count() == columns && bias.shape.back() == columns,
          "the bias needs one entry for each column");
  return bias.as<int32_t>();
}

simd::Epilogue requantize(Context& context, Fusion& fusion, int index) {
  const auto zero_point =
      static_cast<int32_t>(context.has_input(index + 1) ? context.read_integer(index + 1) : 0);
  fusion.multiply(static_cast<float>(1 / context.read_number(index)));
  fusion.clamp(-256, 256);
  simd::Epilogue epilogue = fusion.finish();
  epilogue.zero_point = zero_point;
  require(kBytes.contains(epilogue.type), "the result must be of 8 bits");
  return epilogue;
}

simd::Epilogue finish_integers(Context& context, const Shape& shape, Layout layout, int64_t columns) {
  const Context::Follower next = context.follower(kInt32);
  const bool to_float =
      next.is("Cast") && element_type(model::Attributes(*next.node).get<int64_t>("to", 0)) == kFloat;
  Fusion fusion(context, to_float ? kFloat : kInt32, shape, layout, columns);
  if (to_float) {
    context.absorb(next);
    fusion.absorb_followers();
  }
  return fusion.finish();
}

}  // namespace opkiln
