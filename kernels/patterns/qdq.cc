#include "patterns/qdq.h"

namespace opkiln {
namespace {

Quantized by_node(const Rewriter& graph, const model::Node& node, ValueId bytes, int axis) {
  const Quantized found = {graph.type(bytes), bytes, node.inputs[1],
                           node.inputs.size() == 3 ? node.inputs[2] : kAbsent};
  const Tensor *scale = graph.weight(found.scale), *zero_point = graph.weight(found.zero_point);
  const model::Attributes attributes(node);
  if (!kBytes.contains(found.type) || scale == nullptr || scale->type != kFloat ||
      attributes.flag("block_size"))
    return {};
  const bool zero_point_fits = zero_point != nullptr
                                   ? zero_point->type == found.type && zero_point->count() == scale->count()
                                   : found.zero_point == kAbsent;
  const Tensor* weights = graph.weight(bytes);
  const auto along = attributes.get<int64_t>("axis", 1);
  const bool scale_fits = scale->count() == 1 || (axis >= 0 && weights != nullptr && axis < weights->rank() &&
                                                  (along == axis || along == axis - weights->rank()) &&
                                                  scale->shape == Shape{weights->shape[axis]});
  // Kernels multiply and divide three scales, which must stay a normal number.
  const double size = scale->count() == 1 ? found.step(graph) : 1;
  return zero_point_fits && scale_fits && size > 0x1p-40 && size < 0x1p40 ? found : Quantized{};
}

}  // namespace

Quantized Quantized::before(const Match& match, ValueId value, int axis) {
  const model::Node* node = match.graph.maker(value);
  if (node == nullptr || node->op != "DequantizeLinear" || match.graph.type(value) != kFloat) return {};
  return by_node(match.graph, *node, node->inputs[0], axis);
}

Quantized Quantized::after(Match& match, ValueId value) {
  const model::Node* node = match.reader(value, "QuantizeLinear", 3);
  return node != nullptr && node->inputs[0] == value ? by_node(match.graph, *node, node->outputs[0], -1)
                                                     : Quantized{};
}

double Quantized::step(const Rewriter& graph) const { return graph.contents(*graph.weight(scale)).number(0); }

bool Quantized::is_like(const Quantized& other, const Rewriter& graph) const {
  const auto number = [&](ValueId value) {
    return value != kAbsent ? graph.contents(*graph.weight(value)).number(0) : 0;
  };
  return type != kUndefined && type == other.type && step(graph) == other.step(graph) &&
         number(zero_point) == number(other.zero_point);
}

void replace_quantized(Match& match, size_t dequantized, const char* name, std::span<const ValueId> inputs,
                       void (*kernel)(Context&)) {
  if (!match.replace({.name = name, .inputs = inputs, .kernel = kernel, .like = &match.start})) return;
  for (const ValueId value : match.start.inputs.first(dequantized)) match.graph.remove_if_unread(value);
}

}  // namespace opkiln
