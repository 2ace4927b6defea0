#include "ops/quantized/packed_bytes.h"

#include "base/failure.h"

namespace opkiln {

void PackedBytes::stage(const uint8_t* row, bool is_signed, int zero_point, char* staged) const {
  simd::ByteProducts::best().stage(row, {depth}, is_signed, zero_point, staged);
}

void PackedBytes::multiply(Step step, const char* staged, int64_t rows,
                           const simd::Epilogue& epilogue) const {
  const simd::ByteProducts& products = simd::ByteProducts::best();
  products.multiply(step, {.a = staged,
                           .rows = rows,
                           .row_step = row_bytes(),
                           .run_length = products.words(depth),
                           .b = step.open(packed),
                           .columns = columns,
                           .add_row_ends = simd::add_row_ends,
                           .epilogue = epilogue});
}

ByteColumns read_byte_columns(Context& context, int weights_input, int scale_input, int zero_point_input) {
  const Tensor& weights = context.inputs.plain(weights_input);
  require(kBytes.contains(weights.type) && weights.rank() >= 2,
          "the weights must be matrices of type int8 or uint8");
  const int64_t matrices = weights.shape.count(0, weights.rank() - 2);
  const int64_t columns = weights.shape.back(), count = Shape{matrices, columns}.count();
  Constancy constancy = weights.constancy;
  const auto for_each_column = [&](int input, ElementType type, FunctionRef<void(int64_t, double)> take) {
    const Tensor& given = context.inputs.plain(input, type);
    const bool shared = given.count() == matrices;
    require(shared || given.count() == count, "scales and zero points do not fit the weights");
    constancy = shorter(constancy, given.constancy);
    const Contents values = context.parameters.read(input);
    for (int64_t i = 0; i < count; ++i) take(i, values.number(shared ? i / columns : i));
  };
  auto* scales = context.memory.table<float>(count);
  auto* zero_points = context.memory.table<int32_t>(count);
  for_each_column(scale_input, kFloat,
                  [=](int64_t i, double value) { scales[i] = static_cast<float>(value); });
  if (context.inputs.has(zero_point_input)) {
    for_each_column(zero_point_input, weights.type,
                    [=](int64_t i, double value) { zero_points[i] = static_cast<int32_t>(value); });
  }
  return {weights_input, scales, zero_points, constancy};
}

PackedBytes pack_bytes(Context& context, const ByteColumns& all, int index) {
  struct MatrixOfInput {
    int input, index;
  };
  const Tensor& weights = context.inputs.plain(all.weights_input);
  const int64_t depth = weights.shape[weights.rank() - 2];
  const int64_t columns = weights.shape.back();
  const simd::ByteProducts products = simd::ByteProducts::best();
  const auto pack = [=, bytes = weights.as<uint8_t>(), is_signed = weights.type == kInt8](Step step,
                                                                                          float* to) {
    products.pack({step.open(bytes) + index * depth * columns, is_signed, columns, 1,
                   all.zero_points + index * columns},
                  depth, columns, to);
  };
  return {context.memory.pack<float>(all.constancy, products.packed_size(depth, columns), pack,
                                     MatrixOfInput{all.weights_input, index}),
          all.scales + index * columns, depth, columns};
}

}  // namespace opkiln
