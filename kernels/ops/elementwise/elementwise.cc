#include "ops/elementwise/elementwise.h"

#include <cstring>

#include "base/failure.h"
#include "ops/elementwise/elementwise_work.h"

namespace opkiln {
namespace {

View operand(Context& context, int index, const Shape& shape, Layout layout) {
  const Tensor& tensor = context.inputs.tensor(index);
  return tensor.shape == shape ? context.inputs.laid_out(index, layout).view() : tensor.view();
}

// Subtracting one from each element of a word sets the top bit of a zero, which had none.
bool has_zero(const uint8_t* data, int64_t bytes, int size) {
  const uint64_t ones = ~uint64_t{0} / (~uint64_t{0} >> (64 - 8 * size));
  uint64_t word = ones;
  std::memcpy(&word, data, bytes % 8);
  uint64_t borrows = (word - ones) & ~word;
  for (int64_t at = bytes % 8; at < bytes; at += 8) {
    std::memcpy(&word, data + at, 8);
    borrows |= (word - ones) & ~word;
  }
  return (borrows & ones << (8 * size - 1)) != 0;
}

struct Result {
  Shape shape;
  Layout layout = Layout::kPlain;
};

// The result is channels-last if an input of its rank is.
Result result_of(const Context& context) {
  Result result;
  for (int i = 0; i < context.inputs.count(); ++i) {
    result.shape = broadcast(result.shape, context.inputs.tensor(i).shape);
  }
  for (int i = 0; i < context.inputs.count(); ++i) {
    const Tensor& input = context.inputs.tensor(i);
    if (input.rank() == result.shape.rank() && !input.lies(Layout::kPlain)) result.layout = input.layout;
  }
  return result;
}

// Both operands are dense along the rows.
void map_plane(const Plane& plane) {
  const auto [map, function] = *static_cast<const simd::Curve*>(plane.parameters);
  for (int64_t row = 0; row < plane.rows; ++row)
    map(function, plane.row<char>(1, row), plane.row<char>(0, row), plane.columns);
}

}  // namespace

void map_by(Context& context, ElementType result_type, ElementMap map, const void* function, int cost) {
  const Tensor& input = context.inputs.tensor(0);
  const View operands[] = {context.outputs.make_in_place(0, result_type, input.shape, input.layout).view(),
                           input.view()};
  describe_elementwise(context, operands, map_plane, &context.memory.keep(simd::Curve{map, function}), cost);
}

void sweep_inputs(Context& context, int count, ElementType result_type, PlaneFunction function, int cost) {
  if (context.inputs.count() != count) fail("it needs %d inputs", count);
  const auto [shape, layout] = result_of(context);
  View operands[kMaxOperands];
  for (int i = 0; i < count; ++i) operands[i + 1] = operand(context, i, shape, layout);
  operands[0] = context.outputs.make_in_place(0, result_type, shape, layout).view();
  describe_elementwise(context, std::span(operands, count + 1), function, nullptr, cost);
}

const Tensor& fold_inputs(Context& context, PlaneFunction function) {
  const auto [shape, layout] = result_of(context);
  const Tensor& result = context.outputs.make(0, common_type(context), shape, layout);
  View operands[] = {result.view(), operand(context, 0, shape, layout), {}};
  if (context.inputs.count() == 1) context.steps.copy(operands[0], operands[1]);
  for (int i = 1; i < context.inputs.count(); ++i) {
    operands[2] = operand(context, i, shape, layout);
    context.steps.sweep(Sweep(shape, operands, function));
    operands[1] = operands[0];
  }
  return result;
}

void refuse_zero_divisor(Context& context) {
  const Tensor& divisor = context.inputs.tensor(1);
  const int size = stored_size(divisor.type);
  context.steps.run_on_change(
      divisor.constancy, [all = divisor.as<uint8_t>(), bytes = divisor.count() * size, size](Step step) {
        require(bytes == 0 || !has_zero(step.open(all), bytes, size), "integer division by zero");
      });
}

ElementType common_type(const Context& context, int first) {
  const ElementType type = context.inputs.info(first).type;
  for (int i = first + 1; i < context.inputs.count(); ++i) {
    if (context.inputs.has(i) && stored_as(context.inputs.info(i).type) != stored_as(type)) {
      fail("input %d is %s, but input %d is %s", first, name_of(type), i,
           name_of(context.inputs.info(i).type));
    }
  }
  return type;
}

}  // namespace opkiln
