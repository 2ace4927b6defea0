// QLinearAdd, QLinearMul and QLinearWhere.
#include "ops/kernel.h"
#include "ops/quantized/byte_operators.h"
#include "ops/quantized/byte_table.h"

namespace opkiln {
namespace {

constexpr Declaration kMsQLinearAdd{.id = "MsQLinearAdd",
                                    .signature =
                                        "A A_scale:float A_zero_point?:0 B:0 B_scale:float B_zero_point?:0 "
                                        "C_scale:float C_zero_point?:0 -> C",
                                    .arguments = {any_input(0, kBytes)}};
constexpr Declaration kMsQLinearMul{.id = "MsQLinearMul",
                                    .signature =
                                        "A A_scale:float A_zero_point?:0 B:0 B_scale:float B_zero_point?:0 "
                                        "C_scale:float C_zero_point?:0 -> C",
                                    .arguments = {any_input(0, kBytes)}};
constexpr Declaration kMsQLinearWhere{.id = "MsQLinearWhere",
                                      .signature =
                                          "condition:bool X x_scale:float x_zero_point?:1 Y:1 y_scale:float "
                                          "y_zero_point?:1 z_scale:float z_zero_point?:1 -> Z:1",
                                      .arguments = {any_input(1, kBytes)}};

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
  const ElementType type = context.inputs.value(1).type;
  if (!kBytes.contains(type)) fail_excluded(type);
  require(context.inputs.value(0).type == kBool, "the condition must be of type bool");
  require(context.inputs.value(4).type == type, "the operands differ in type");
  const ByteScale scale = read_byte_scale(context, 7, type);
  const auto** tables = context.memory.table<const uint8_t*>(2);
  tables[0] = requantizing_table(context, type, scale, read_byte_scale(context, 5, type));
  tables[1] = requantizing_table(context, type, scale, read_byte_scale(context, 2, type));
  View operands[4];
  broadcast_operands(context, {0, 1, 4}, type, operands);
  context.steps.sweep(Sweep(operands[0].shape, operands, choose_plane, tables), 8);
}

}  // namespace

OPKILN_KERNEL(MsQLinearAdd, qlinear_add);
OPKILN_KERNEL(MsQLinearMul, qlinear_multiply);
OPKILN_KERNEL(MsQLinearWhere, where);

}  // namespace opkiln
