// QLinearAdd, QLinearMul and QLinearWhere. The arithmetic is ordered as ONNX Runtime's, so that ties round
// alike.
#include "ops/common/byte_table.h"
#include "ops/common/curves.h"
#include "ops/common/elementwise.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kMsQLinearAdd{.id = "MsQLinearAdd", .arguments = {input(0, kBytes)}};
constexpr Declaration kMsQLinearMul{.id = "MsQLinearMul", .arguments = {input(0, kBytes)}};
constexpr Declaration kMsQLinearWhere{.id = "MsQLinearWhere", .arguments = {input(1, kBytes)}};

template <class T>
T nearest(float x) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  return static_cast<T>(curves::at_most<int32_t>(
      curves::at_least<int32_t>(
          std::bit_cast<int32_t>(curves::at_least(x, -256.0F) + kRounder) - std::bit_cast<int32_t>(kRounder),
          std::numeric_limits<T>::min()),
      std::numeric_limits<T>::max()));
}

struct Sum {
  float a_ratio, b_ratio, offset;

  static Sum of(ByteScale a, ByteScale b, ByteScale sum) {
    const float a_ratio = a.scale / sum.scale;
    const float b_ratio = b.scale / sum.scale;
    return {a_ratio, b_ratio, sum.zero_point - (a_ratio * a.zero_point + b_ratio * b.zero_point)};
  }
  template <class T>
  T operator()(T a, T b) const {
    return nearest<T>(a * a_ratio + (b * b_ratio + offset));
  }
};

struct Product {
  int a_zero, b_zero;
  float ratio, offset;

  static Product of(ByteScale a, ByteScale b, ByteScale product) {
    return {a.zero_point, b.zero_point, a.scale * b.scale / product.scale,
            static_cast<float>(product.zero_point)};
  }
  template <class T>
  T operator()(T a, T b) const {
    return nearest<T>(static_cast<float>((a - a_zero) * (b - b_zero)) * ratio + offset);
  }
};

// Fills in the result's view and then the inputs'. The result is channels-last if an input of its shape is.
void broadcast_operands(Context& context, std::initializer_list<int> inputs, ElementType type,
                        View* operands) {
  Shape shape;
  Layout layout = Layout::kPlain;
  for (const int index : inputs) shape = broadcast(shape, context.input_as_it_lies(index).shape);
  for (const int index : inputs) {
    const Tensor& input = context.input_as_it_lies(index);
    if (input.shape == shape && !input.lies(Layout::kPlain)) layout = input.layout;
  }
  View* next = operands + 1;
  for (const int index : inputs) {
    const Tensor& input = context.input_as_it_lies(index);
    *next++ = (input.shape == shape ? context.input(index, layout) : input).view();
  }
  operands[0] = context.output_in_place(0, type, shape, layout).view();
}

template <const Declaration& kKernel, class Function>
void arithmetic(Context& context) {
  const ElementType type = context.value(0).type;
  require(context.value(3).type == type, "the operands differ in type");
  const PlaneFunction plane = dispatch<enabled(kKernel), PlaneFunction>(
      type, []<class T>() { return combine_plane<T, T, Function>; });
  const Function function = Function::of(read_byte_scale(context, 1, type), read_byte_scale(context, 4, type),
                                         read_byte_scale(context, 6, type));
  View operands[3];
  broadcast_operands(context, {0, 3}, type, operands);
  context.run(Sweep(operands[0].shape, operands, plane, &context.keep(function)), 2);
}

// The parameters are the tables for a false and a true condition.
void choose_plane(const Plane& shared) {
  const Plane plane = shared;
  const auto* tables = static_cast<const uint8_t* const*>(plane.parameters);
  for (int64_t row = 0; row < plane.rows; ++row) {
    for (int64_t i = 0; i < plane.columns; ++i) {
      const int holds = plane.at<uint8_t>(1, row, i) != 0 ? 1 : 0;
      const uint8_t chosen = plane.at<uint8_t>(3 - holds, row, i);
      plane.at<uint8_t>(0, row, i) = tables[holds] != nullptr ? tables[holds][chosen] : chosen;
    }
  }
}

void where(Context& context) {
  const ElementType type = context.value(1).type;
  if (!kBytes.contains(type)) fail_excluded(type);
  require(context.value(0).type == kBool, "the condition must be of type bool");
  require(context.value(4).type == type, "the operands differ in type");
  const ByteScale scale = read_byte_scale(context, 7, type);
  const auto** tables = context.scratch<const uint8_t*>(2);
  tables[0] = requantizing_table(context, type, scale, read_byte_scale(context, 5, type));
  tables[1] = requantizing_table(context, type, scale, read_byte_scale(context, 2, type));
  View operands[4];
  broadcast_operands(context, {0, 1, 4}, type, operands);
  context.run(Sweep(operands[0].shape, operands, choose_plane, tables), 8);
}

}  // namespace

OPKILN_KERNEL(MsQLinearAdd, arithmetic<kMsQLinearAdd, Sum>);
OPKILN_KERNEL(MsQLinearMul, arithmetic<kMsQLinearMul, Product>);
OPKILN_KERNEL(MsQLinearWhere, where);

}  // namespace opkiln
