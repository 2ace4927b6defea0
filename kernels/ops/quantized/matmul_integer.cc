// Products of 8-bit matrices, to int32, to bytes and to float.
#include "ops/kernel.h"
#include "ops/quantized/byte_product.h"
#include "ops/quantized/dynamic_quantization.h"

namespace opkiln {
namespace {

// The first libraries knew only one scale for A, and one for each column of B.
template <int kScaleOfA, int kScaleOfB, int kZeroPointOfB, int kScaleOfY = -1>
void classify(Verdict& verdict) {
  const bool varies =
      (kScaleOfA >= 0 && verdict.input(kScaleOfA).count != 1) ||
      (kScaleOfB >= 0 && verdict.input(kScaleOfB).count != 1 && verdict.input(kScaleOfB).rank != 1);
  if (varies) verdict.needs_revision(1, "scales for each row");
  const Known zero_point = verdict.input(kZeroPointOfB);
  if (zero_point.rank > 2 && zero_point.count != 1) verdict.doubt = "zero points for each matrix of B";
  require(kScaleOfY < 0 || verdict.has_input(kScaleOfY) || !verdict.has_input(kScaleOfY + 1),
          "a zero point for the result, and no scale");
  if (kScaleOfY >= 0 && verdict.has_input(kScaleOfY))
    verdict.limit(verdict.input(kScaleOfY).count, 1, "several scales for the result");
}

constexpr Declaration kMatMulInteger{.id = "MatMulInteger",
                                     .since = 10,
                                     .signature = "A B:int8|uint8 a_zero_point?:0 b_zero_point?:1 -> Y:int32",
                                     .arguments = {input(0, kBytes)},
                                     .classify = classify<-1, -1, 3>};
constexpr Declaration kQLinearMatMul{.id = "QLinearMatMul",
                                     .since = 10,
                                     .signature =
                                         "a a_scale:float a_zero_point?:0 b:int8|uint8 b_scale:float "
                                         "b_zero_point?:3 y_scale:float y_zero_point:int8|uint8 -> y:7",
                                     .arguments = {input(0, kBytes)},
                                     .classify = classify<1, 4, 5, 6>};
constexpr Declaration kMsQGemm{
    .id = "MsQGemm",
    .signature =
        "A a_scale:float a_zero_point?:0 B:int8|uint8 b_scale:float b_zero_point?:3 C?:int32 y_scale?:float "
        "y_zero_point?:int8|uint8 -> Y:8|float",
    .attributes = {"alpha:float transA:flag transB:flag"},
    .arguments = {input(0, kBytes)},
    .classify = classify<1, 4, 5, 7>};
constexpr Declaration kMsMatMulIntegerToFloat{
    .id = "MsMatMulIntegerToFloat",
    .signature =
        "A B:int8|uint8 a_scale:float b_scale:float a_zero_point?:0 b_zero_point?:1 bias?:float -> Y:2",
    .arguments = {input(0, kBytes)},
    .classify = classify<2, 3, 5>};
constexpr Declaration kMsDynamicQuantizeMatMul{
    .id = "MsDynamicQuantizeMatMul",
    .signature = "A B:int8|uint8 b_scale:float b_zero_point?:1 bias?:float -> Y",
    .arguments = {input(0, kFloat)},
    .classify = classify<-1, 2, 3>};

struct Operands {
  Matrices matrices;
  Tensor zero_point;  // Of A.
  ByteWeights weights;
};

// A is always the first input. The others are where an operator has them.
Operands operands_of(Context& context, int b_index, int a_zero_point, int b_zero_point) {
  const Tensor& a = context.inputs.tensor(0);
  const View b = context.inputs.to_pack(b_index).view();
  const Matrices matrices = matrices_of(context.attributes.flag("transA") ? transposed(a.view()) : a.view(),
                                        context.attributes.flag("transB") ? transposed(b) : b);
  return {matrices, zero_point_of(context, a_zero_point, a.type),
          byte_weights(context, b_index, b_zero_point, matrices.columns)};
}

// Multiplies operand 1 by the scales in operands 2 and 3.
void scale_plane(const Plane& plane) {
  for (int64_t row = 0; row < plane.rows; ++row) {
    for (int64_t i = 0; i < plane.columns; ++i) {
      plane.at<float>(0, row, i) =
          plane.at<float>(1, row, i) * (plane.at<float>(2, row, i) * plane.at<float>(3, row, i));
    }
  }
}

// A product whose sums are multiplied by two scales, which broadcast to the result.
struct Scaled {
  Operands operands;
  Tensor a_scale, b_scale;
  Source<int32_t> integer_bias = nullptr;

  // Makes output 0. `finish` adds what comes after the scales.
  void describe(Context& context, ElementType type, FunctionRef<void(OutputStage&)> finish) const {
    const auto& [matrices, zero_point, weights] = operands;
    OutputStage stage(context.outputs.make(0, type, matrices.result), matrices.columns);
    if (!stage.is_per_column(a_scale) || !stage.is_per_column(b_scale)) {
      require(stored_as(a_scale.type) == kFloat && stored_as(b_scale.type) == kFloat,
              "the scales must be floats");
      finish(stage);
      return describe_product(context, "8-bit product", stage, *this);
    }
    stage.epilogue.integer_bias = integer_bias;
    stage.multiply(context, a_scale);
    stage.multiply(context, b_scale);
    finish(stage);
    describe_byte_product(context, matrices, zero_point, weights, stage);
  }

  // An epilogue has no scales for rows, so the sums are stored as floats, scaled, and then finished.
  void operator()(Context& context, const PlannedEpilogue& epilogue) const {
    const Matrices& matrices = operands.matrices;
    const int64_t count = matrices.result.count();
    const Handle<float> sums = context.memory.temporary<float>(count);
    const View all = view_of(sums, sizeof(float), matrices.result);
    const View views[] = {all, all, a_scale.view(), b_scale.view()};
    multiply_bytes(context, matrices, operands.zero_point, operands.weights,
                   {.integer_bias = integer_bias, .result = sums, .row_stride = matrices.columns});
    context.steps.sweep(Sweep(matrices.result, views, scale_plane));
    if (count == 0) return;
    context.steps.run([=, rows = count / matrices.columns](Step step) {
      simd::finish_rows(open(step, epilogue), step.open(sums), rows);
    });
  }
};

// In ONNX a list of scales for A has one for each row.
Tensor along_rows(Tensor scale) {
  if (scale.rank() == 1 && scale.count() != 1) scale.shape.push(1);
  return scale;
}

void add_input(Context& context, OutputStage& stage, int index) {
  if (context.inputs.has(index)) stage.add(context, context.inputs.plain(index));
}

void matmul_integer(Context& context) {
  const auto [matrices, zero_point, weights] = operands_of(context, 1, 2, 3);
  describe_byte_product(context, matrices, zero_point, weights,
                        {context.outputs.make(0, kInt32, matrices.result), matrices.columns});
}

void qlinear_matmul(Context& context) {
  const Requantization to_bytes = Requantization::read(context, 6);
  const Scaled product = {operands_of(context, 3, 2, 5), along_rows(context.inputs.plain(1)),
                          context.inputs.plain(4)};
  product.describe(context, context.inputs.value(7).type,
                   [&](OutputStage& stage) { to_bytes.apply(context, stage); });
}

void qgemm(Context& context) {
  const bool to_bytes = context.inputs.has(8);
  const Requantization requantization = to_bytes ? Requantization::read(context, 7) : Requantization{};
  Scaled product = {operands_of(context, 3, 2, 5), along_rows(context.inputs.plain(1)),
                    context.inputs.plain(4)};
  product.integer_bias = integer_bias(context, 6, product.operands.matrices.columns);
  product.describe(context, to_bytes ? context.inputs.value(8).type : kFloat, [&](OutputStage& stage) {
    stage.multiply(context, context.attributes.get<float>("alpha", 1));
    if (to_bytes) requantization.apply(context, stage);
  });
}

// ONNX Runtime's fusion takes the two scales in whichever order a Mul had them.
void matmul_integer_to_float(Context& context) {
  const Scaled product = {operands_of(context, 1, 4, 5), context.inputs.plain(2, kFloat),
                          context.inputs.plain(3)};
  product.describe(context, product.a_scale.type, [&](OutputStage& stage) { add_input(context, stage, 6); });
}

void dynamic_quantize_matmul(Context& context) {
  const Tensor& a = context.inputs.plain(0);
  const Tensor scale = {.type = kFloat, .constancy = a.constancy, .data = context.memory.scratch<float>(1)};
  const Tensor zero_point = {.type = kUint8, .data = context.memory.scratch<uint8_t>(1)};
  const auto bytes = context.memory.temporary<uint8_t>(a.count());
  quantize_dynamically(context, a, bytes, scale.as<float>(), zero_point.as<uint8_t>());
  const Matrices matrices = matrices_of(view_of(bytes, 1, a.shape), context.inputs.to_pack(1).view());
  const Scaled product = {
      {matrices, zero_point, byte_weights(context, 1, 3, matrices.columns)}, scale, context.inputs.plain(2)};
  product.describe(context, kFloat, [&](OutputStage& stage) { add_input(context, stage, 4); });
}

}  // namespace

OPKILN_KERNEL(MatMulInteger, matmul_integer);
OPKILN_KERNEL(QLinearMatMul, qlinear_matmul);
OPKILN_KERNEL(MsQGemm, qgemm);
OPKILN_KERNEL(MsMatMulIntegerToFloat, matmul_integer_to_float);
OPKILN_KERNEL(MsDynamicQuantizeMatMul, dynamic_quantize_matmul);

}  // namespace opkiln
