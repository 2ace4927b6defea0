// Operators that make or read masks: OneHot, Trilu and NonZero.
#include <algorithm>

#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kOneHot{
    .id = "OneHot",
    .since = 9,
    .signature = "indices depth values -> output:2",
    .attributes = {"axis:int"},
    .arguments = {any_input(0, kNumbers), any_input(1, kNumbers), any_input(2, kStorable)}};
constexpr Declaration kTrilu{.id = "Trilu",
                             .since = 14,
                             .signature = "input k? -> output",
                             .attributes = {"upper:flag"},
                             .arguments = {any_input(0, kStorable)}};
constexpr Declaration kMsTrilu{.id = "MsTrilu",
                               .signature = "input k? -> output",
                               .attributes = {"upper:flag"},
                               .arguments = {any_input(0, kStorable)}};
constexpr Declaration kNonZero{.id = "NonZero",
                               .since = 9,
                               .signature = "X -> Y:int64",
                               .arguments = {input(0, kNumbers | kBool | kString)}};

// An index that is out of range sets nothing.
void one_hot(Context& context) {
  const int64_t depth = context.parameters.integer(1);
  const Tensor& indexes = context.inputs.plain(0);
  const Tensor& values = context.inputs.plain(2);
  require(depth > 0, "depth must be positive");
  require(values.count() == 2, "values must have two elements");
  const auto axis = static_cast<int>(
      resolve_index(context.attributes.get<int64_t>("axis", -1), indexes.rank() + 1, "axis"));
  Shape shape = indexes.shape;
  shape.insert(axis, depth);
  const View y = context.outputs.make(0, values.type, shape).view();
  context.steps.fill(y, values.data);
  context.steps.run(
      [=, inner = shape.count(axis + 1, shape.rank()), on = values.as<char>() + y.element_size](Step step) {
        for (int64_t i = 0, count = indexes.count(); i < count; ++i) {
          const int64_t index = Contents(step, indexes).integer(i);
          if (index < -depth || index >= depth) continue;
          const int64_t row = i / inner * depth + (index < 0 ? index + depth : index);
          std::memcpy(step.open(y.data) + (row * inner + i % inner) * y.element_size, step.open(on),
                      y.element_size);
        }
      });
}

void triangle(Context& context) {
  const int64_t given = context.inputs.has(1) ? context.parameters.integer(1) : 0;
  const Tensor& x = context.inputs.plain(0);
  require(x.rank() >= 2, "the input must have two axes or more");
  const Tensor& y = context.outputs.copy_on_write(0, 0);
  if (x.count() == 0) return;

  const int64_t rows = x.shape[x.rank() - 2];
  const int64_t columns = x.shape.back();
  const bool upper = context.attributes.flag("upper", true);
  const int64_t first_border = std::clamp(given, -rows, columns) + (upper ? 0 : 1);
  context.steps.run(
      [=, data = y.as<char>(), size = stored_size(x.type), lines = x.count() / columns](Step step) {
        for (int64_t line = 0; line < lines; ++line) {
          const int64_t border = std::clamp<int64_t>(first_border + line % rows, 0, columns);
          std::memset(step.open(data) + (line * columns + (upper ? 0 : border)) * size, 0,
                      (upper ? border : columns - border) * size);
        }
      });
}

// A scalar counts as a list of one, as in ONNX Runtime.
void non_zero(Context& context) {
  const Step step = context.parameters.read_all();
  const Tensor& x = context.inputs.plain(0);
  const int64_t count = x.count();
  auto* positions = step.open(context.memory.temporary<int64_t>(count));
  int64_t found = 0;
  dispatch<enabled(kNonZero)>(x.type, [&]<class T>() {
    const T* elements = step.open(x.as<T>());
    for (int64_t i = 0; i < count; ++i) {
      positions[found] = i;
      found += elements[i] != T{} ? 1 : 0;
    }
  });
  auto* coordinates =
      step.open(context.outputs.make(0, kInt64, {std::max(x.rank(), 1), found}).as<int64_t>());
  for (int64_t i = 0; i < found; ++i) {
    int64_t rest = positions[i];
    for (int axis = x.rank() - 1; axis > 0; --axis) {
      coordinates[axis * found + i] = rest % x.shape[axis];
      rest /= x.shape[axis];
    }
    coordinates[i] = rest;
  }
}

}  // namespace

OPKILN_KERNEL(OneHot, one_hot);
OPKILN_KERNEL(Trilu, triangle);
OPKILN_KERNEL(MsTrilu, triangle);
OPKILN_KERNEL(NonZero, non_zero);

}  // namespace opkiln
