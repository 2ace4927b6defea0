// A product with a Transpose, such as of keys. The transposed tensor never exists.
#include "patterns/product.h"

namespace opkiln {
namespace {

void multiply(Context& context) {
  // What is packed of a stack depends on the order of its axes, so nodes cannot share it.
  const bool is_stack = context.inputs.info(ProductOf::kB).rank() > 2;
  const Tensor& b = is_stack ? context.inputs.tensor(ProductOf::kB) : context.inputs.to_pack(ProductOf::kB);
  require(stored_as(b.type) == kFloat, "the inputs differ in type");
  const Matrices matrices = matrices_with(context, b);
  describe_float_product(context, matrices, b.constancy, output_stage_of(context, matrices));
}

void find(Match match) {
  ProductOf product;
  if (!match.starts_at("MatMul", 2) || !product.begin(match)) return;
  product.untranspose(match);
  if (product.order == Shape{1, 0} || product.order.rank() > 2)
    product.replace(match, "TransposedMatMul", multiply);
}

}  // namespace

OPKILN_PATTERN(transposed_product, "transposed products", "speed MatMul Transpose", find)

}  // namespace opkiln
