#include "patterns/product.h"

#include "base/failure.h"

namespace opkiln {

bool ProductOf::begin(Match& match) {
  const model::Node& node = match.start;
  const bool is_gemm = match.starts_at("Gemm", 2) || match.starts_at("Gemm", 3);
  if (!is_gemm && !match.starts_at("MatMul", 2)) return false;
  for (size_t i = 0; i < node.inputs.size(); ++i) inputs[i] = node.inputs[i];
  if (!kSingles.contains(match.graph.type(node.outputs[0]))) return false;
  if (!is_gemm) return true;
  const model::Attributes attributes(node);
  const model::Node* dequantizer = inputs[kBias] != kAbsent ? match.graph.maker(inputs[kBias]) : nullptr;
  const bool is_quantized = dequantizer != nullptr && dequantizer->op == "DequantizeLinear";
  const Tensor* bias = match.graph.weight(is_quantized ? dequantizer->inputs[0] : inputs[kBias]);
  if (attributes.flag("transB")) order = {1, 0};
  return attributes.get<float>("alpha", 1) == 1 && attributes.get<float>("beta", 1) == 1 &&
         !attributes.flag("transA") && (inputs[kBias] == kAbsent || (bias != nullptr && bias->rank() == 1));
}

void ProductOf::untranspose(Match& match) {
  if (order.rank() == 0) order = match.transposition_before(inputs[kB]);
}

void ProductOf::replace(Match& match, const char* name, void (*kernel)(Context&)) const {
  match.replace({.name = name, .inputs = inputs, .kernel = kernel, .detail = match.graph.keep(order)});
}

Matrices matrices_with(Context& context, const Tensor& b) {
  const Shape& order = context.node.detail<Shape>();
  const Tensor& a = context.inputs.tensor(ProductOf::kA);
  require(order.rank() == 0 || order.rank() == b.rank(), "perm is not a permutation");
  require(stored_as(a.type) == kFloat, "the inputs differ in type");
  return matrices_of(a.view(), b.view().permuted(order));
}

OutputStage output_stage_of(Context& context, const Matrices& matrices) {
  OutputStage stage(context.outputs.make(0, context.inputs.info(ProductOf::kA).type, matrices.result),
                    matrices.columns);
  if (context.inputs.has(ProductOf::kBias)) stage.add(context, context.inputs.plain(ProductOf::kBias));
  return stage;
}

}  // namespace opkiln
