// Rotary embedding as language models spell it: x × cos + Concat(-x[half:], x[:half]) × sin.
#include "base/vectorize.h"
#include "patterns/match.h"

namespace opkiln {
namespace {

// After x, the cosines and the sines come the starts, ends, axes and steps of the two Slices.
constexpr int kLow = 3, kHigh = 7, kInputs = 11;

// An element of the plane is a whole head. The parameter is half its length.
[[gnu::flatten]] void rotate_plane(const Plane& plane) {
  const int64_t half = *static_cast<const int64_t*>(plane.parameters);
  for (int64_t row = 0; row < plane.rows; ++row) {
    for (int64_t column = 0; column < plane.columns; ++column) {
      float* y = &plane.at<float>(0, row, column);
      const float *x = &plane.at<float>(1, row, column), *cos = &plane.at<float>(2, row, column),
                  *sin = &plane.at<float>(3, row, column);
      vectorized(half, [=](int64_t i) {
        const float low = x[i], high = x[half + i];
        y[i] = low * cos[i] - high * sin[i];
        y[half + i] = high * cos[half + i] + low * sin[half + i];
      });
    }
  }
}

// Whether a Slice takes the last axis from `first` up to `last`.
bool takes(Context& context, int slice, const Shape& shape, int64_t first, int64_t last) {
  int64_t numbers[] = {0, 0, 0, 1};
  for (int i = 0; i < 4; ++i) {
    if (!context.inputs.has(slice + i)) continue;
    const Tensor& given = context.inputs.info(slice + i);
    if (given.count() != 1 || !kIndexes.contains(given.type)) return false;
    numbers[i] = context.parameters.integer(slice + i);
  }
  const auto [start, end, axis, step] = numbers;
  const auto resolved = [size = shape.back()](int64_t at) {
    return at < 0 ? at + size : at < size ? at : size;
  };
  return resolved(start) == first && resolved(end) == last && (axis == -1 || axis == shape.rank() - 1) &&
         step == 1;
}

// Returns before it records anything if the operands are not those of a rotation.
void rotate_if_fit(Context& context) {
  const Shape& shape = context.inputs.info(0).shape;
  const int64_t half = shape.back() / 2, axis = context.node.detail<int64_t>();
  const int last = shape.rank() - 1;
  if (shape.back() % 2 != 0 || (axis != -1 && axis != last)) return;
  for (int i = 0; i < kLow; ++i) {
    const Tensor& given = context.inputs.info(i);
    if (stored_as(given.type) != kFloat || given.shape.back() != shape.back() ||
        broadcast(shape, given.shape) != shape)
      return;
  }
  if (shape.count() == 0 || !takes(context, kLow, shape, 0, half) ||
      !takes(context, kHigh, shape, half, 2 * half))
    return;

  View heads[kMaxOperands];
  for (int i = 0; i < kLow; ++i) heads[1 + i] = context.inputs.plain(i).view();
  heads[0] = context.outputs.make(0, context.inputs.info(0).type, shape).view();
  for (View& view : heads) {
    view.strides.erase(view.shape.rank() - 1);
    view.shape.erase(view.shape.rank() - 1);
  }
  context.steps.sweep(Sweep(heads[0].shape, heads, rotate_plane, &context.memory.keep(half)),
                      static_cast<int>(half));
}

// Takes in the Slice that makes a value, and lists its further inputs.
ValueId sliced(Match& match, ValueId value, ValueId* inputs) {
  const model::Node* slice = match.maker(value, "Slice", 5);
  if (slice == nullptr) slice = match.maker(value, "Slice", 4);
  for (size_t i = 1; slice != nullptr && i < slice->inputs.size(); ++i) inputs[i - 1] = slice->inputs[i];
  return slice != nullptr ? slice->inputs[0] : kAbsent;
}

void find(Match match) {
  if (!match.starts_at("Concat", 2)) return;
  ValueId inputs[kInputs];
  for (ValueId& input : inputs) input = kAbsent;
  const ValueId x = inputs[0] = sliced(match, match.start.inputs[1], inputs + kLow),
                swapped = match.start.outputs[0];
  if (x == kAbsent || sliced(match, match.operand(match.start.inputs[0], "Neg"), inputs + kHigh) != x) return;
  const model::Node* by_sines = match.reader(swapped, "Mul", 2);
  const model::Node* sum = by_sines != nullptr ? match.reader(by_sines->outputs[0], "Add", 2) : nullptr;
  const model::Node* by_cosines =
      sum != nullptr ? match.maker(Match::beside(*sum, by_sines->outputs[0]), "Mul", 2) : nullptr;
  if (by_cosines == nullptr || (by_cosines->inputs[0] != x && by_cosines->inputs[1] != x)) return;
  inputs[1] = Match::beside(*by_cosines, x);
  inputs[2] = Match::beside(*by_sines, swapped);
  match.replace({.name = "RotaryEmbedding",
                 .inputs = inputs,
                 .kernel = rotate_if_fit,
                 .detail = match.graph.keep(model::Attributes(match.start).get<int64_t>("axis", 0)),
                 .may_fall_back = true});
}

}  // namespace

OPKILN_PATTERN(rotate_half, "spelt-out rotary embedding", "speed Neg Slice Concat Mul Add", find)

}  // namespace opkiln
