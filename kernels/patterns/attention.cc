// Attention as exporters spell it: MatMul, a scale, masks, Softmax and MatMul, with Reshapes between them and
// Transposes around them. The scores exist only a few rows at a time.
#include <cmath>

#include "ops/attention/attend.h"
#include "patterns/match.h"

namespace opkiln {
namespace {

constexpr int kQuery = 0, kKey = 1, kValue = 2, kResult = 3;
constexpr int kMostStages = 8;

// What happens to the scores between the two products. Stage i has input 3 + i.
struct Stage {
  enum Kind : uint8_t {
    kReshape,
    kAdd,
    kShow,
    kHide,
    kSoftmax
  };  // A Where shows or hides what its mask marks.

  Kind kind;
  float hidden;
  int64_t axis;
};

struct Detail {
  Shape orders[4];  // Of the Transposes around it.
  float scale = 1;
  int count = 0;
  Attention::Zeroed zeroed = Attention::Zeroed::kNone;
  Stage stages[kMostStages];
};

bool broadcasts_to(const Shape& from, const Shape& to) {
  const int missing = to.rank() - from.rank();
  bool fits = missing >= 0;
  for (int axis = 0; fits && axis < from.rank(); ++axis)
    fits = from[axis] == 1 || from[axis] == to[missing + axis];
  return fits;
}

// The scores are [batch, head, query, key], or have the first two as one axis, and may change between the
// two.
class Scores {
 public:
  bool become(const Shape& next) {
    const int rank = next.rank();
    if (rank != 3 && rank != 4) return false;
    if (rank == 4 && heads_.rank() == 0) heads_ = next.slice(0, 2);
    shape = next;
    return rank == 3 || next.slice(0, 2) == heads_;
  }

  bool reshape(std::span<const int64_t> sizes) {
    if (sizes.size() != 3 && sizes.size() != 4) return false;
    Shape next = sizes;
    const int rank = next.rank();
    int inferred = -1;
    for (int axis = 0; axis < rank; ++axis) {
      if (next[axis] == -1 && inferred < 0) next[inferred = axis] = 1;
      if (next[axis] <= 0 || next[axis] > shape.count()) return false;
    }
    if (inferred >= 0) next[inferred] = shape.count() / next.count();
    return next.count() == shape.count() &&
           next.slice(rank - 2, rank) == shape.slice(shape.rank() - 2, shape.rank()) && become(next);
  }

  // The shape of a stack with a matrix of these sizes for each matrix of scores.
  Shape with(int64_t rows, int64_t columns) const {
    Shape stack = shape;
    stack[stack.rank() - 2] = rows;
    stack[stack.rank() - 1] = columns;
    return stack;
  }

  View in_heads(View view) const {
    if (view.shape.rank() == 4) return view;
    if (heads_.rank() != 0) view.shape[0] = heads_[1];
    view.shape.insert(0, heads_.rank() != 0 ? heads_[0] : 1);
    view.strides.insert(0, view.shape[1] * view.strides[0]);
    return view;
  }

  Shape shape;

 private:
  Shape heads_;
};

// Whether an axis, counted from the back, is dense. One of size 1 is made so.
bool is_dense(View& view, int from_back) {
  const int axis = view.shape.rank() - from_back;
  if (view.shape[axis] == 1) view.strides[axis] = sizeof(float);
  return view.strides[axis] == sizeof(float);
}

// Returns before it records anything if the operands are not those of attention.
void attend_if_fit(Context& context) {
  const Detail& detail = context.node.detail<Detail>();
  View operands[3];
  for (const int i : {kQuery, kKey, kValue}) {
    const Tensor& given = context.inputs.tensor(i);
    const int ordered = detail.orders[i].rank();
    if (stored_as(given.type) != kFloat || given.rank() < 3 || given.count() == 0) return;
    if (ordered != 0 && ordered != given.rank()) return;
    operands[i] = given.view().permuted(detail.orders[i]);
  }
  auto& [query, key, value] = operands;
  const int64_t queries = query.shape[query.shape.rank() - 2], keys = key.shape.back();
  Scores scores;
  if (!scores.become(query.shape)) return;
  scores.shape = scores.with(queries, keys);
  const Shape all_keys = scores.with(query.shape.back(), keys);
  if (!broadcasts_to(key.shape, all_keys) || key.shape[key.shape.rank() - 2] != query.shape.back()) return;

  Shape shapes[kMostStages];
  for (int i = 0; i < detail.count; ++i) {
    const Stage& stage = detail.stages[i];
    if (stage.kind == Stage::kReshape) {
      if (!scores.reshape(context.parameters.integers(3 + i))) return;
    } else if (stage.kind == Stage::kSoftmax) {
      if (stage.axis != -1 && stage.axis != scores.shape.rank() - 1) return;
    } else {
      const Tensor& mask = context.inputs.info(3 + i);
      if (stored_as(mask.type) != (stage.kind == Stage::kAdd ? kFloat : kBool) || mask.shape.back() != keys)
        return;
      if (!broadcasts_to(mask.shape, shapes[i] = scores.shape)) return;
    }
  }
  const Shape all_values = scores.with(keys, value.shape.back()),
              shape = scores.with(queries, value.shape.back());
  if (!broadcasts_to(value.shape, all_values) || value.shape[value.shape.rank() - 2] != keys) return;
  if (!is_dense(query, 1) || !is_dense(value, 1) || !(is_dense(key, 2) || is_dense(key, 1))) return;
  const Shape& order = detail.orders[kResult];
  if (order.rank() != 0 && order.rank() != shape.rank()) return;

  // Broadcasting gives an axis of size 1 no stride.
  const auto spread = [&](const View& view, const Shape& to) {
    View all = scores.in_heads(view.broadcast_to(to));
    is_dense(all, 1), is_dense(all, 2);
    return all;
  };
  Attention attention = {.query = scores.in_heads(query),
                         .key = spread(key, all_keys).permuted({0, 1, 3, 2}),
                         .value = spread(value, all_values),
                         .scale = detail.scale,
                         .zeroed = detail.zeroed};
  View* bias = attention.biases;
  for (int i = 0; i < detail.count; ++i) {
    const Stage& stage = detail.stages[i];
    if (stage.kind == Stage::kReshape || stage.kind == Stage::kSoftmax) continue;
    const Tensor& mask = context.inputs.plain(3 + i);
    attention.first_bias_replaces |= stage.kind != Stage::kAdd;
    *bias++ = spread(stage.kind == Stage::kAdd
                         ? mask.view()
                         : bias_of_mask(context, mask, stage.hidden, stage.kind == Stage::kHide),
                     shapes[i]);
  }
  Shape transposed = shape, back = order;
  for (int axis = 0; axis < order.rank(); ++axis) {
    transposed[axis] = shape[static_cast<int>(order[axis])];
    back[static_cast<int>(order[axis])] = axis;
  }
  const Tensor& y = context.outputs.make(0, context.inputs.info(kValue).type, transposed);
  const auto lower = [](Context& later, const Description& self) {
    const auto& work = static_cast<const AttentionWork&>(self);
    attend(later, work.attention, work.result);
  };
  context.steps.describe(AttentionWork{
      {Description::Kind::kAttention, nullptr, lower}, attention, scores.in_heads(y.view().permuted(back))});
}

// Follows the scores from the first product to the second.
class Walk {
 public:
  explicit Walk(const Match& match) : match_(match), scores_(match.start.outputs[0]) {}

  void finish() {
    while (detail_.count < kMostStages && advance()) {
    }
    const model::Node* product = is_normalized_ ? match_.reader(scores_, "MatMul", 2) : nullptr;
    if (product == nullptr || product->inputs[0] != scores_) return;
    inputs_[kQuery] = match_.start.inputs[0];
    inputs_[kKey] = match_.start.inputs[1];
    inputs_[kValue] = product->inputs[1];
    for (const int i : {kQuery, kKey, kValue}) {
      detail_.orders[i] = match_.transposition_before(inputs_[i]);
      if (i != kQuery && match_.graph.weight(inputs_[i]) != nullptr) return;  // A product packs those once.
    }
    ValueId result = product->outputs[0], ahead = result;
    const Shape order = Match(match_).transposition_after(ahead);
    if (order.back() == order.rank() - 1) detail_.orders[kResult] = match_.transposition_after(result);
    match_.replace({.name = "Attention",
                    .inputs = std::span(inputs_, 3 + detail_.count),
                    .kernel = attend_if_fit,
                    .detail = match_.graph.keep(detail_),
                    .may_fall_back = true});
  }

 private:
  const model::Node* next(std::string_view op, size_t inputs) {
    return Match(match_).reader(scores_, op, inputs);
  }

  bool take(const model::Node& node) {
    if (match_.reader(scores_, node.op, node.inputs.size()) == nullptr) return false;
    scores_ = node.outputs[0];
    return true;
  }

  bool take(const model::Node& node, const Stage& stage, ValueId input) {
    inputs_[3 + detail_.count] = input;
    detail_.stages[detail_.count++] = stage;
    return take(node);
  }

  bool scale_by(const model::Node& node, float factor) {
    if (masks_ != 0 || !(std::fabs(factor) > 0x1p-20F && std::fabs(factor) < 0x1p20F)) return false;
    detail_.scale *= factor;
    return take(node);
  }

  // PyTorch follows the Softmax with Where(IsNaN(weights), 0, weights).
  bool take_zeroing() {
    Match both = match_;
    const model::Node* choice = both.last_reader(scores_, "Where", 3);
    const Tensor* zero = choice != nullptr ? both.graph.weight(choice->inputs[1]) : nullptr;
    if (zero == nullptr || zero->rank() > 3 || zero->count() != 1 || !kSingles.contains(zero->type) ||
        both.graph.contents(*zero).number(0) != 0 || choice->inputs[2] != scores_ ||
        both.operand(choice->inputs[0], "IsNaN") != scores_) {
      return false;
    }
    match_.last_reader(scores_, "Where", 3);
    match_.operand(choice->inputs[0], "IsNaN");
    detail_.zeroed = Attention::Zeroed::kAll;
    scores_ = choice->outputs[0];
    return true;
  }

  bool advance() {
    const model::Node* node = nullptr;
    if ((node = next("Reshape", 2)) != nullptr) return take(*node, {Stage::kReshape}, node->inputs[1]);
    if ((node = next("Identity", 1)) != nullptr) return take(*node);
    if ((node = next("Cast", 1)) != nullptr) {
      // Narrowing only rounds the weights, but scores and masks could overflow.
      const ElementType type = match_.graph.type(node->outputs[0]);
      const bool is_harmless = is_normalized_ || type == kFloat || type == match_.graph.type(scores_);
      return kSingles.contains(type) && is_harmless && take(*node);
    }
    if (is_normalized_) return take_zeroing();
    if ((node = next("Softmax", 1)) != nullptr) {
      is_normalized_ = true;
      const auto axis = model::Attributes(*node).get<int64_t>("axis", node->version < 13 ? 1 : -1);
      return take(*node, {.kind = Stage::kSoftmax, .axis = axis}, kAbsent);
    }
    if ((node = next("Mul", 2)) != nullptr)
      return scale_by(*node, match_.scalar(Match::beside(*node, scores_)));
    if ((node = next("Div", 2)) != nullptr) return scale_by(*node, 1 / match_.scalar(node->inputs[1]));
    if ((node = next("Add", 2)) != nullptr)
      return masks_++ < 2 && take(*node, {Stage::kAdd}, Match::beside(*node, scores_));
    if ((node = next("Where", 3)) == nullptr) return false;
    const bool shows = node->inputs[1] == scores_;
    const float hidden = match_.scalar(node->inputs[shows ? 2 : 1]);
    return masks_++ == 0 && hidden < 0 && node->inputs[0] != scores_ &&
           take(*node, {shows ? Stage::kShow : Stage::kHide, hidden}, node->inputs[0]);
  }

  Match match_;
  ValueId scores_;
  ValueId inputs_[3 + kMostStages] = {};
  Detail detail_ = {};
  int masks_ = 0;
  bool is_normalized_ = false;
};

void find(const Match& match) {
  if (match.starts_at("MatMul", 2)) Walk(match).finish();
}

}  // namespace

OPKILN_PATTERN(attention, "attention in blocks", "speed MatMul Softmax Transpose", find)

}  // namespace opkiln
