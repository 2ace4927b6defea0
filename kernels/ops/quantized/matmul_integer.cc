// Products of 8-bit matrices, to int32, to bytes and to float.
#include "ops/kernel.h"
#include "ops/matrices/matrices.h"
#include "ops/quantized/dynamic_quantization.h"
#include "ops/quantized/quantized.h"

namespace opkiln {
namespace {

constexpr Declaration kMatMulInteger{.id = "MatMulInteger", .since = 10, .arguments = {input(0, kBytes)}};
constexpr Declaration kQLinearMatMul{.id = "QLinearMatMul", .since = 10, .arguments = {input(0, kBytes)}};
constexpr Declaration kMsQGemm{.id = "MsQGemm", .arguments = {input(0, kBytes)}};
constexpr Declaration kMsMatMulIntegerToFloat{.id = "MsMatMulIntegerToFloat",
                                              .arguments = {input(0, kBytes)}};
constexpr Declaration kMsDynamicQuantizeMatMul{.id = "MsDynamicQuantizeMatMul",
                                               .arguments = {input(0, kFloat)}};

// `zero_point` is A's: a scalar, or one for each row.
void multiply_bytes(Context& context, const Matrices& matrices, PlaneFunction center, Tensor zero_point,
                    const ByteWeights& weights, const simd::Epilogue& epilogue) {
  if (matrices.result.count() == 0) return;
  if (zero_point.rank() == 1) zero_point.shape.push(1);
  // One more element, as a row of odd length reads one past its end.
  const Shape& shape = matrices.a.shape;
  const View operands[] = {
      view_of(context.memory.temporary<int16_t>(shape.count() + 1), sizeof(int16_t), shape), matrices.a,
      zero_point.view()};
  context.steps.sweep(Sweep(shape, operands, center));

  const int64_t depth = simd::words_for(matrices.depth);
  const int64_t words = simd::packed_integer_size(depth, matrices.columns);
  const int64_t count = Matrices::count(matrices.b);
  const Source<float> packed =
      context.memory.derive<float>(weights.constancy, count * words, [=](Step step, float* to) {
        for (int64_t i = 0; i < count; ++i) {
          const View b = matrices.matrix_of_b(i);
          simd::pack_integers({step.open(b.data.as<uint8_t>()), weights.is_signed, b.strides[0], b.strides[1],
                               step.open(weights.zero_points)},
                              0, matrices.depth, depth, matrices.columns, to + i * words);
        }
      });
  const simd::Product first = {.a = operands[0].data,
                               .rows = matrices.rows,
                               .row_step = 2 * matrices.depth,
                               .run_length = depth,
                               .b = packed,
                               .columns = matrices.columns,
                               .epilogue = epilogue};
  multiply_stacks(context, matrices, first, words, simd::multiply_integers);
}

// Where an operator has its inputs. A is always the first.
struct Inputs {
  int b, a_zero_point, b_zero_point;
};

template <const Declaration& kKernel>
void multiply_inputs(Context& context, const Matrices& matrices, Inputs inputs,
                     const simd::Epilogue& epilogue) {
  const ElementType type = context.inputs.value(0).type;
  multiply_bytes(context, matrices, centering<enabled(kKernel), int16_t>(type),
                 zero_point_of(context, inputs.a_zero_point, type),
                 byte_weights(context, inputs.b, inputs.b_zero_point, matrices.columns), epilogue);
}

Matrices operands(Context& context, int b_index) {
  const View a = context.inputs.tensor(0).view();
  const View b = context.inputs.tensor(b_index).view();
  return matrices_of(context.attributes.flag("transA") ? transposed(a) : a,
                     context.attributes.flag("transB") ? transposed(b) : b);
}

Fusion scaled(Context& context, ElementType type, const Matrices& matrices, const Tensor& a_scale,
              const Tensor& b_scale) {
  Fusion fusion(context, type, matrices.result, Layout::kPlain, matrices.columns);
  for (const Tensor* scale : {&a_scale, &b_scale}) {
    require(scale->count() == scale->shape.back() &&
                (scale == &b_scale || scale->count() == 1 || scale->rank() > 1),
            "scales for each row are not supported");
    fusion.multiply(*scale);
  }
  return fusion;
}

simd::Epilogue finish_floats(Context& context, Fusion fusion, int bias_index) {
  if (context.inputs.has(bias_index)) fusion.add(context.inputs.plain(bias_index));
  fusion.absorb_followers();
  return fusion.finish();
}

void matmul_integer(Context& context) {
  const Matrices matrices = operands(context, 1);
  multiply_inputs<kMatMulInteger>(
      context, matrices, {1, 2, 3},
      finish_integers(context, matrices.result, Layout::kPlain, matrices.columns));
}

void qlinear_matmul(Context& context) {
  const Requantization to_bytes = Requantization::read(context, 6);
  const Matrices matrices = operands(context, 3);
  Fusion fusion = scaled(context, context.inputs.value(7).type, matrices, context.inputs.plain(1),
                         context.inputs.plain(4));
  multiply_inputs<kQLinearMatMul>(context, matrices, {3, 2, 5}, to_bytes.finish(fusion));
}

void qgemm(Context& context) {
  const Matrices matrices = operands(context, 3);
  const bool to_bytes = context.inputs.has(8);
  const Requantization requantization = to_bytes ? Requantization::read(context, 7) : Requantization{};
  Fusion fusion = scaled(context, to_bytes ? context.inputs.value(8).type : kFloat, matrices,
                         context.inputs.plain(1), context.inputs.plain(4));
  fusion.multiply(context.attributes.get<float>("alpha", 1));
  simd::Epilogue epilogue = to_bytes ? requantization.finish(fusion) : fusion.finish();
  epilogue.integer_bias = integer_bias(context, 6, matrices.columns);
  multiply_inputs<kMsQGemm>(context, matrices, {3, 2, 5}, epilogue);
}

void matmul_integer_to_float(Context& context) {
  const Matrices matrices = operands(context, 1);
  const Tensor& a_scale = context.inputs.plain(2, kFloat);
  multiply_inputs<kMsMatMulIntegerToFloat>(
      context, matrices, {1, 4, 5},
      finish_floats(context, scaled(context, a_scale.type, matrices, a_scale, context.inputs.plain(3)), 6));
}

void dynamic_quantize_matmul(Context& context) {
  const Tensor& a = context.inputs.plain(0);
  const Tensor scale = {.type = kFloat, .constancy = a.constancy, .data = context.memory.scratch<float>(1)};
  const Tensor zero_point = {.type = kUint8, .data = context.memory.scratch<uint8_t>(1)};
  const auto bytes = context.memory.temporary<uint8_t>(a.count());
  quantize_dynamically(context, a, bytes, scale.as<float>(), zero_point.as<uint8_t>());
  const Matrices matrices = matrices_of(view_of(bytes, 1, a.shape), context.inputs.tensor(1).view());
  multiply_bytes(
      context, matrices, centering<kUint8, int16_t>(kUint8), zero_point,
      byte_weights(context, 1, 3, matrices.columns),
      finish_floats(context, scaled(context, kFloat, matrices, scale, context.inputs.plain(2)), 4));
}

}  // namespace

OPKILN_KERNEL(MatMulInteger, matmul_integer);
OPKILN_KERNEL(QLinearMatMul, qlinear_matmul);
OPKILN_KERNEL(MsQGemm, qgemm);
OPKILN_KERNEL(MsMatMulIntegerToFloat, matmul_integer_to_float);
OPKILN_KERNEL(MsDynamicQuantizeMatMul, dynamic_quantize_matmul);

}  // namespace opkiln
