// LayerNormalization and RMSNormalization over the last axis, spelt out as before opsets 17 and 23.
#include "ops/normalization/row_normalization.h"
#include "patterns/match.h"

namespace opkiln {
namespace {

struct Detail {
  int64_t axis;
  float epsilon;
  bool centered;
};

constexpr int kScale = 1, kBias = 2;

void normalize(Context& context) {
  const Detail detail = context.node.detail<Detail>();
  const Tensor& given = context.inputs.info(0);
  const int64_t size = given.shape.back();
  if (given.rank() == 0 || given.count() == 0 || stored_as(given.type) != kFloat) return;
  if (!given.lies(Layout::kPlain)) return;  // Two transpositions would cost more than the nodes do.
  if (detail.axis != -1 && detail.axis != given.rank() - 1) return;
  for (const int index : {kScale, kBias}) {
    if (context.inputs.has(index) && context.inputs.info(index).count() != size) return;
  }
  const auto row = [&](int index, float otherwise) -> by_row::Rows {
    if (context.inputs.has(index)) return {context.inputs.plain(index, kFloat).data, 0};
    auto* table = context.memory.table<float>(size);
    for (int64_t i = 0; i < size; ++i) table[i] = otherwise;
    return {table, 0};
  };
  const Tensor& x = context.inputs.plain(0);
  const by_row::Normalization job = {x.count() / size, size,           detail.epsilon,
                                     detail.centered,  row(kScale, 1), row(kBias, 0)};
  job.record(context, x.as<float>(), context.outputs.make_in_place(0, x.type, x.shape).as<float>(),
             [](Step, int64_t) {});
}

// What a value is the mean of, along one axis that stays.
ValueId averaged(Match& match, ValueId mean, int64_t& axis) {
  const model::Node* node = match.maker(mean, "ReduceMean", 1);
  if (node != nullptr) {
    const std::span<const int64_t> axes = model::Attributes(*node).list<int64_t>("axes");
    if (axes.size() != 1) return kAbsent;
    axis = axes[0];
  } else {
    node = match.maker(mean, "ReduceMean", 2);
    const Tensor* axes = node != nullptr ? match.graph.weight(node->inputs[1]) : nullptr;
    if (axes == nullptr || axes->type != kInt64 || axes->count() != 1) return kAbsent;
    axis = match.graph.contents(*axes).integer(0);
  }
  return model::Attributes(*node).flag("keepdims", true) ? node->inputs[0] : kAbsent;
}

ValueId squared(Match& match, ValueId square) {
  if (const ValueId x = match.operand(square, "Pow", 2); x != kAbsent) return x;
  const model::Node* product = match.maker(square, "Mul", 2);
  return product != nullptr && product->inputs[0] == product->inputs[1] ? product->inputs[0] : kAbsent;
}

// The result of x / root or of x × (1 / root).
ValueId divided(Match& match, ValueId x, ValueId root) {
  const model::Node* node = match.reader(root, "Div", 2);
  if (node != nullptr && node->inputs[0] == x) return node->outputs[0];
  if (node != nullptr && match.scalar(node->inputs[0]) != 1) return kAbsent;
  if (node == nullptr) node = match.reader(root, "Reciprocal", 1);
  const model::Node* product = node != nullptr ? match.reader(node->outputs[0], "Mul", 2) : nullptr;
  return product != nullptr && Match::beside(*product, node->outputs[0]) == x ? product->outputs[0] : kAbsent;
}

bool is_idle_cast(const Match& match, const model::Node* node) {
  return node != nullptr && node->op == "Cast" && node->inputs.size() == 1 && node->outputs.size() == 1 &&
         match.graph.type(node->inputs[0]) == kFloat && match.graph.type(node->outputs[0]) == kFloat;
}

// Takes in the node after `y` if it applies a list of weights, and gives those.
ValueId list_after(Match& match, ValueId& y, std::string_view op) {
  const model::Node* node = Match(match).reader(y, op, 2);
  const Tensor* list = node != nullptr ? match.graph.weight(Match::beside(*node, y)) : nullptr;
  if (list == nullptr || list->rank() != 1 || match.reader(y, op, 2) == nullptr) return kAbsent;
  const ValueId found = Match::beside(*node, y);
  y = node->outputs[0];
  return found;
}

void find(Match match) {
  if (!match.starts_at("Sqrt", 1)) return;
  const model::Node* sum = match.maker(match.start.inputs[0], "Add", 2);
  if (sum == nullptr) return;
  const int side = match.scalar(sum->inputs[0]) >= 0 ? 0 : 1;
  Detail detail = {.epsilon = match.scalar(sum->inputs[side])};
  ValueId x = squared(match, averaged(match, sum->inputs[1 - side], detail.axis));
  // PyTorch casts what it squares to float, also from float, and may divide either.
  if (Match trial = match;
      divided(trial, x, match.start.outputs[0]) == kAbsent && is_idle_cast(match, match.graph.maker(x)))
    x = match.operand(x, "Cast");
  ValueId y = x != kAbsent && detail.epsilon >= 0 ? divided(match, x, match.start.outputs[0]) : kAbsent;
  if (y == kAbsent) return;

  if (is_idle_cast(match, match.graph.only_reader(y)) && match.reader(y, "Cast", 1) != nullptr)
    y = match.graph.only_reader(y)->outputs[0];

  Match centering = match;
  int64_t axis = 0;
  const model::Node* difference = centering.maker(x, "Sub", 2);
  detail.centered = difference != nullptr &&
                    averaged(centering, difference->inputs[1], axis) == difference->inputs[0] &&
                    axis == detail.axis;
  Match& all = detail.centered ? centering : match;
  const ValueId inputs[] = {detail.centered ? difference->inputs[0] : x, list_after(all, y, "Mul"),
                            list_after(all, y, "Add")};
  all.replace({.name = "LayerNormalization",
               .inputs = inputs,
               .kernel = normalize,
               .detail = match.graph.keep(detail),
               .may_fall_back = true});
}

}  // namespace

OPKILN_PATTERN(layer_norm, "spelt-out normalisation", "speed ReduceMean Sqrt Add", find)

}  // namespace opkiln
