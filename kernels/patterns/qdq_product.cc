// A MatMul or a Gemm of dequantised bytes.
#include "ops/quantized/byte_product.h"
#include "patterns/product.h"
#include "patterns/qdq.h"

namespace opkiln {
namespace {

enum Input { kA, kAScale, kAZeroPoint, kB, kBScale, kBZeroPoint, kBias };

void multiply(Context& context) {
  const View b = context.inputs.to_pack(kB).view();
  const Tensor& a = context.inputs.tensor(kA);
  const Matrices matrices = matrices_of(a.view(), context.attributes.flag("transB") ? transposed(b) : b);
  Fusion fusion(context, kFloat, matrices.result, Layout::kPlain, matrices.columns);
  fusion.multiply(context.inputs.plain(kAScale));
  fusion.multiply(context.inputs.plain(kBScale));
  if (context.inputs.has(kBias)) fusion.add(context.inputs.plain(kBias));
  const simd::Epilogue epilogue = finish_dequantized(context, fusion);
  multiply_bytes(context, matrices, zero_point_of(context, kAZeroPoint, a.type),
                 byte_weights(context, kB, kBZeroPoint, matrices.columns), epilogue);
}

void find(Match match) {
  ProductOf product;
  if (!product.begin(match)) return;
  const Quantized a = Quantized::before(match, product.inputs[ProductOf::kA]);
  const Quantized b =
      Quantized::before(match, product.inputs[ProductOf::kB], product.order.rank() == 2 ? 0 : 1);
  const Tensor* weights = match.graph.weight(b.bytes);
  if (!a || !b || (weights != nullptr && weights->rank() != 2)) return;
  const ValueId inputs[] = {
      a.bytes, a.scale, a.zero_point, b.bytes, b.scale, b.zero_point, product.inputs[ProductOf::kBias]};
  replace_quantized(match, 2, "QuantizedMatMul", inputs, multiply);
}

}  // namespace

OPKILN_PATTERN(qdq_product, "QDQ products", "MatMul|Gemm DequantizeLinear QuantizeLinear", find)

}  // namespace opkiln
