#include "patterns/match.h"

#include <cmath>

namespace opkiln {

bool Match::is(const model::Node* node, std::string_view op, size_t inputs) {
  // Arithmetic with `broadcast` is from before opset 7, and broadcasts in another way.
  return node != nullptr && node->op == op && node->domain == model::kOnnxDomain &&
         node->inputs.size() == inputs && node->outputs.size() == 1 && node->outputs[0] != kAbsent &&
         !model::Attributes(*node).has("broadcast");
}

const model::Node* Match::add(const model::Node* node, std::string_view op, size_t inputs) {
  if (!is(node, op, inputs)) return nullptr;
  for (const model::Node* known : std::span(nodes_, count_)) {
    if (known == node) return node;
  }
  return count_ < kMostNodes ? nodes_[count_++] = node : nullptr;
}

const model::Node* Match::reader(ValueId value, std::string_view op, size_t inputs) {
  return add(graph.only_reader(value), op, inputs);
}

const model::Node* Match::last_reader(ValueId value, std::string_view op, size_t inputs) {
  return add(graph.last_reader(value), op, inputs);
}

const model::Node* Match::maker(ValueId value, std::string_view op, size_t inputs) {
  return add(graph.maker(value), op, inputs);
}

ValueId Match::operand(ValueId value, std::string_view op) {
  const model::Node* node = maker(value, op, 1);
  return node != nullptr ? node->inputs[0] : kAbsent;
}

ValueId Match::operand(ValueId value, std::string_view op, float number) {
  const model::Node* node = graph.maker(value);
  if (!is(node, op, 2)) return kAbsent;
  const bool is_first = (op == "Add" || op == "Mul") && is_about(node->inputs[0], number);
  if (!is_first && !is_about(node->inputs[1], number)) return kAbsent;
  return add(node, op, 2) != nullptr ? node->inputs[is_first ? 1 : 0] : kAbsent;
}

float Match::scalar(ValueId value) const {
  const Tensor* weight = graph.weight(value);
  const bool fits = weight != nullptr && weight->rank() == 0 && kSingles.contains(weight->type);
  return fits ? static_cast<float>(graph.contents(*weight).number(0))
              : std::numeric_limits<float>::quiet_NaN();
}

bool Match::is_about(ValueId value, float number) const {
  const float tolerance = graph.type(value) == kFloat ? 2e-6F : 5e-4F;
  return std::fabs(scalar(value) - number) <= tolerance * number;
}

Shape Match::order_of(const model::Node* node) {
  if (!is(node, "Transpose", 1)) return {};
  std::span<const int64_t> order = model::Attributes(*node).list<int64_t>("perm");
  constexpr int64_t kSwapped[] = {1, 0};
  const Tensor* weight = graph.weight(node->inputs[0]);
  if (order.empty() && weight != nullptr && weight->rank() == 2) order = kSwapped;
  uint64_t axes = 0;
  for (const int64_t axis : order) axes |= axis >= 0 && axis < kMaxRank ? 1U << axis : 0;
  const bool is_permutation = order.size() > 1 && order.size() <= kMaxRank && axes + 1 == 1U << order.size();
  return is_permutation && add(node, "Transpose", 1) != nullptr ? Shape(order) : Shape();
}

Shape Match::transposition_before(ValueId& value) {
  const Shape order = order_of(graph.only_reader(value) != nullptr ? graph.maker(value) : nullptr);
  if (order.rank() != 0) value = graph.maker(value)->inputs[0];
  return order;
}

Shape Match::transposition_after(ValueId& value) {
  const Shape order = order_of(graph.only_reader(value));
  if (order.rank() != 0) value = graph.only_reader(value)->outputs[0];
  return order;
}

}  // namespace opkiln
