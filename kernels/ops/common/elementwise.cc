#include "ops/common/elementwise.h"

#include "base/failure.h"

namespace opkiln {
namespace {

// Before opset 7 the second input could start at a given axis, rather than end at the last.
View operand(Context& context, int index, const Shape& shape, Layout layout) {
  const Tensor& tensor = context.input_as_it_lies(index);
  View view = tensor.shape == shape ? context.input(index, layout).view() : tensor.view();
  if (index == 1 && context.has("axis")) {
    require(context.get<int64_t>("axis", 0) + tensor.rank() == shape.rank(),
            "broadcasting from an axis is not supported");
  }
  return view;
}

struct Result {
  Shape shape;
  Layout layout = Layout::kPlain;
};

// The result is channels-last if an input of its rank is.
Result result_of(const Context& context) {
  Result result;
  for (int i = 0; i < context.input_count(); ++i) {
    result.shape = broadcast(result.shape, context.input_as_it_lies(i).shape);
  }
  for (int i = 0; i < context.input_count(); ++i) {
    const Tensor& input = context.input_as_it_lies(i);
    if (input.rank() == result.shape.rank() && !input.lies(Layout::kPlain)) result.layout = input.layout;
  }
  return result;
}

}  // namespace

void sweep_inputs(Context& context, int count, ElementType result_type, PlaneFunction function, int cost) {
  if (context.input_count() != count) fail("it needs %d inputs", count);
  const auto [shape, layout] = result_of(context);
  View operands[kMaxOperands];
  for (int i = 0; i < count; ++i) operands[i + 1] = operand(context, i, shape, layout);
  operands[0] = context.output_in_place(0, result_type, shape, layout).view();
  context.run(Sweep(shape, std::span(operands, count + 1), function), cost);
}

const Tensor& fold_inputs(Context& context, PlaneFunction function) {
  const auto [shape, layout] = result_of(context);
  const Tensor& result = context.output(0, common_type(context), shape, layout);
  View operands[] = {result.view(), operand(context, 0, shape, layout), {}};
  if (context.input_count() == 1) context.copy(operands[0], operands[1]);
  for (int i = 1; i < context.input_count(); ++i) {
    operands[2] = operand(context, i, shape, layout);
    context.run(Sweep(shape, operands, function));
    operands[1] = operands[0];
  }
  return result;
}

void refuse_zero_divisor(Context& context) {
  context.run([divisor = context.input_as_it_lies(1)] {
    for (int64_t i = divisor.count(); i-- > 0;) require(divisor.integer(i) != 0, "integer division by zero");
  });
}

ElementType common_type(const Context& context, int first) {
  const ElementType type = context.value(first).type;
  for (int i = first + 1; i < context.input_count(); ++i) {
    if (context.has_input(i) && stored_as(context.value(i).type) != stored_as(type)) {
      fail("input %d is %s, but input %d is %s", first, name_of(type), i, name_of(context.value(i).type));
    }
  }
  return type;
}

}  // namespace opkiln
