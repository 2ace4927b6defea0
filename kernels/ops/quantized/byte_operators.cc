#include "ops/quantized/byte_operators.h"

#include "ops/quantized/byte_table.h"
#include "simd/byte_arithmetic.h"
#include "types/dispatch.h"

namespace opkiln {
namespace {

// An operand that is broadcast along the last axis comes second, which decides ties as ONNX Runtime does.
struct Operands {
  int a_input, b_input;
  bool is_signed;
  ByteScale a, b, result;
};

Operands read_operands(Context& context) {
  const ElementType type = context.inputs.value(0).type;
  if (!kBytes.contains(type)) fail_excluded(type);
  require(context.inputs.value(3).type == type, "the operands differ in type");
  const int a = context.inputs.value(0).shape.back() < context.inputs.value(3).shape.back() ? 3 : 0;
  const int b = 3 - a;
  return {a,
          b,
          type == kInt8,
          read_byte_scale(context, a + 1, type),
          read_byte_scale(context, b + 1, type),
          read_byte_scale(context, 6, type)};
}

void combine(Context& context, std::initializer_list<int> inputs, PlaneFunction function,
             const void* parameters) {
  View operands[3];
  broadcast_operands(context, inputs, context.inputs.value(0).type, operands);
  context.steps.sweep(Sweep(operands[0].shape, operands, function, parameters), 2);
}

}  // namespace

void broadcast_operands(Context& context, std::initializer_list<int> inputs, ElementType type,
                        View* operands) {
  Shape shape;
  Layout layout = Layout::kPlain;
  for (const int index : inputs) shape = broadcast(shape, context.inputs.tensor(index).shape);
  for (const int index : inputs) {
    const Tensor& input = context.inputs.tensor(index);
    if (input.shape == shape && !input.lies(Layout::kPlain)) layout = input.layout;
  }
  View* next = operands + 1;
  for (const int index : inputs) {
    const Tensor& input = context.inputs.tensor(index);
    *next++ = (input.shape == shape ? context.inputs.laid_out(index, layout) : input).view();
  }
  operands[0] = context.outputs.make_in_place(0, type, shape, layout).view();
}

void qlinear_add(Context& context) {
  const auto [a_input, b_input, is_signed, a, b, sum] = read_operands(context);
  const float a_ratio = a.scale / sum.scale;
  const float b_ratio = b.scale / sum.scale;
  const float offset = sum.zero_point - (a_ratio * a.zero_point + b_ratio * b.zero_point);
  combine(context, {a_input, b_input}, simd::add_bytes,
          &context.memory.keep(simd::ByteSum{is_signed, a_ratio, b_ratio, offset}));
}

void qlinear_multiply(Context& context) {
  const auto [a_input, b_input, is_signed, a, b, product] = read_operands(context);
  const simd::ByteProduct function = {.is_signed = is_signed,
                                      .a_zero = static_cast<float>(a.zero_point),
                                      .b_zero = static_cast<float>(b.zero_point),
                                      .ratio = a.scale * b.scale / product.scale,
                                      .offset = static_cast<float>(product.zero_point)};
  combine(context, {a_input, b_input}, simd::multiply_bytes, &context.memory.keep(function));
}

}  // namespace opkiln
