// A product with weights of float16, which stay that.
#include "patterns/product.h"
#include "simd/narrow_gemm.h"

namespace opkiln {
namespace {

void multiply(Context& context, const Matrices& matrices, const PlannedEpilogue& epilogue) {
  if (matrices.result.count() == 0) return;
  PlannedProduct product = float_product(context, matrices, epilogue);
  const auto pack = [b = matrices.b](Step step, float* packed) {
    simd::pack_halves(step.open(b.data), b.strides[0] / 2, b.strides[1] / 2, b.shape[0], b.shape[1], packed);
  };
  product.b =
      context.memory.pack<float>(Constancy::kWeight, simd::packed_half_size(matrices.depth, matrices.columns),
                                 pack, Orientation::of(matrices.b));
  multiply_stacks(context, matrices, product, 0, simd::multiply_halves);
}

void describe(Context& context) {
  const Matrices matrices = matrices_with(context, context.inputs.to_pack(ProductOf::kB, Inputs::kHalves));
  describe_product(
      context, "product with float16 weights", output_stage_of(context, matrices),
      [=](Context& later, const PlannedEpilogue& epilogue) { multiply(later, matrices, epilogue); });
}

void find(Match match) {
  ProductOf product;
  if (!product.begin(match)) return;
  ValueId& b = product.inputs[ProductOf::kB];
  product.untranspose(match);
  if (match.graph.type(b) == kFloat) b = match.operand(b, "Cast");
  product.untranspose(match);
  if (match.graph.has_halves(b) && match.graph.weight(b)->rank() == 2)
    product.replace(match, "HalfMatMul", describe);
}

}  // namespace

OPKILN_PATTERN(half_product, "float16 weights", "MatMul|Gemm MatMul:float16|Gemm:float16|Cast:float16", find)

}  // namespace opkiln
