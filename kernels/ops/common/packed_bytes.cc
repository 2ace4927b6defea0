#include "ops/common/packed_bytes.h"

#include "base/failure.h"

namespace opkiln {

void PackedBytes::multiply(const int16_t* a, int64_t rows, const simd::Epilogue& epilogue,
                           ThreadPool* pool) const {
  simd::multiply_integers({.a = a,
                           .rows = rows,
                           .row_step = 2 * row_size(),
                           .run_length = simd::words_for(depth),
                           .b = packed,
                           .columns = columns,
                           .epilogue = epilogue},
                          pool);
}

PackedBytes pack_bytes(Context& context, int weights_input, int scale_input, int zero_point_input,
                       int64_t index) {
  const Tensor& weights = context.input(weights_input);
  require(kBytes.contains(weights.type), "the weights must be of type int8 or uint8");
  const int64_t matrices = weights.shape.count(0, weights.rank() - 2);
  const int64_t depth = weights.shape[weights.rank() - 2];
  const int64_t columns = weights.shape.back();
  Constancy constancy = weights.constancy;
  const auto for_each_column = [&](int input, ElementType type, FunctionRef<void(int64_t, double)> take) {
    const Tensor& values = context.input(input, type);
    const bool shared = values.count() == matrices;
    require(shared || values.count() == matrices * columns, "scales and zero points do not fit the weights");
    if (values.constancy < constancy) constancy = values.constancy;
    for (int64_t i = 0; i < columns; ++i) take(i, values.number(shared ? index : index * columns + i));
  };

  auto* scales = context.scratch<float>(columns);
  auto* zero_points = context.scratch<int32_t>(columns);
  for_each_column(scale_input, kFloat,
                  [=](int64_t i, double value) { scales[i] = static_cast<float>(value); });
  if (context.has_input(zero_point_input)) {
    for_each_column(zero_point_input, weights.type,
                    [=](int64_t i, double value) { zero_points[i] = static_cast<int32_t>(value); });
  }
  const simd::ByteMatrix matrix = {weights.as<uint8_t>() + index * depth * columns, weights.type == kInt8,
                                   columns, 1, zero_points};
  const int64_t words = simd::words_for(depth);
  const float* packed =
      context.derive<float>(constancy, 2 * index + weights_input, simd::packed_integer_size(words, columns),
                            [=](float* to) { simd::pack_integers(matrix, 0, depth, words, columns, to); });
  return {packed, scales, depth, columns};
}

}  // namespace opkiln
