// A MatMul or a Gemm of dequantised bytes.
#include "ops/quantized/byte_product.h"
#include "patterns/product.h"
#include "patterns/qdq.h"

namespace opkiln {
namespace {

enum Input { kA, kAScale, kAZeroPoint, kB, kBScale, kBZeroPoint, kBias };

// Operand 1 less its zero point in operand 2. The parameter says whether they are signed.
void center_plane(const Plane& plane) {
  const int flip = *static_cast<const bool*>(plane.parameters) ? 128 : 0;
  for (int64_t row = 0; row < plane.rows; ++row) {
    for (int64_t i = 0; i < plane.columns; ++i) {
      plane.at<float>(0, row, i) =
          static_cast<float>((plane.at<uint8_t>(1, row, i) ^ flip) - (plane.at<uint8_t>(2, row, i) ^ flip));
    }
  }
}

// Where B is no initializer, only now does it show that its sums could pass 32 bits. It has one zero point.
View centered(Context& context, const View& bytes, int index, int zero_point_index) {
  const Tensor zero_point = zero_point_of(context, zero_point_index, context.inputs.info(index).type);
  const View operands[] = {
      view_of(context.memory.temporary<float>(bytes.shape.count()), sizeof(float), bytes.shape), bytes,
      view_of(zero_point.data, 1, {})};
  context.steps.sweep(
      Sweep(bytes.shape, operands, center_plane, &context.memory.keep(zero_point.type == kInt8)));
  return operands[0];
}

void multiply(Context& context) {
  const Tensor& a = context.inputs.tensor(kA);
  const bool is_deep = a.shape.back() > kMostSummedProducts;
  const View b = (is_deep ? context.inputs.tensor(kB) : context.inputs.to_pack(kB)).view();
  Matrices matrices = matrices_of(a.view(), context.attributes.flag("transB") ? transposed(b) : b);
  const OutputStage stage = dequantizing_stage(context, matrices.result, Layout::kPlain, matrices.columns,
                                               {kAScale, kBScale, kBias});
  if (is_deep) {
    matrices.a = centered(context, matrices.a, kA, kAZeroPoint);
    matrices.b = centered(context, matrices.b, kB, kBZeroPoint);
    return describe_float_product(context, matrices, Constancy::kVariable, stage);
  }
  describe_byte_product(context, matrices, zero_point_of(context, kAZeroPoint, a.type),
                        byte_weights(context, kB, kBZeroPoint, matrices.columns), stage);
}

void find(Match match) {
  ProductOf product;
  if (!product.begin(match)) return;
  const Quantized a = Quantized::before(match, product.inputs[ProductOf::kA]);
  const Quantized b =
      Quantized::before(match, product.inputs[ProductOf::kB], product.order.rank() == 2 ? 0 : 1);
  const Tensor* weights = match.graph.weight(b.bytes);
  if (!a || !b) return;
  if (weights != nullptr &&
      (weights->rank() != 2 || weights->shape[product.order.rank() == 2 ? 1 : 0] > kMostSummedProducts)) {
    return;
  }
  const ValueId inputs[] = {
      a.bytes, a.scale, a.zero_point, b.bytes, b.scale, b.zero_point, product.inputs[ProductOf::kBias]};
  replace_quantized(match, 2, "QuantizedMatMul", inputs, multiply);
}

}  // namespace

OPKILN_PATTERN(qdq_product, "QDQ products", "MatMul|Gemm DequantizeLinear QuantizeLinear", find)

}  // namespace opkiln
