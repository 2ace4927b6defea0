#include "ops/elementwise/elementwise.h"

#include <algorithm>

#include "base/failure.h"

namespace opkiln {
namespace {

View operand(Context& context, int index, const Shape& shape, Layout layout) {
  const Tensor& tensor = context.inputs.tensor(index);
  return tensor.shape == shape ? context.inputs.laid_out(index, layout).view() : tensor.view();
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

}  // namespace

const Tensor& map_by(Context& context, ElementType result_type, ElementMap map, const void* function,
                     int cost) {
  const Tensor& input = context.inputs.tensor(0);
  const Tensor& result = context.outputs.make_in_place(0, result_type, input.shape, input.layout);
  const int64_t count = input.count();
  const auto map_blocks = [=, x = input.as<char>(), y = result.as<char>(), x_size = stored_size(input.type),
                           y_size = stored_size(result_type)](Step step, int64_t first, int64_t last) {
    first *= kVectorBlock;
    map(function, step.open(x) + first * x_size, step.open(y) + first * y_size,
        std::min(last * kVectorBlock, count) - first);
  };
  context.steps.run_parallel((count + kVectorBlock - 1) / kVectorBlock, 8 * cost, map_blocks);
  return result;
}

void sweep_inputs(Context& context, int count, ElementType result_type, PlaneFunction function, int cost) {
  if (context.inputs.count() != count) fail("it needs %d inputs", count);
  const auto [shape, layout] = result_of(context);
  View operands[kMaxOperands];
  for (int i = 0; i < count; ++i) operands[i + 1] = operand(context, i, shape, layout);
  operands[0] = context.outputs.make_in_place(0, result_type, shape, layout).view();
  context.steps.sweep(Sweep(shape, std::span(operands, count + 1), function), cost);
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
  context.steps.run([divisor = context.inputs.tensor(1)](Step step) {
    const Contents numbers(step, divisor);
    for (int64_t i = divisor.count(); i-- > 0;) require(numbers.integer(i) != 0, "integer division by zero");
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
