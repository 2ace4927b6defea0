#include "ops/quantized/byte_table.h"

#include <cmath>

#include "base/failure.h"

namespace opkiln {
namespace {

void look_up_plane(const Plane& shared) {
  const Plane plane = shared;
  const auto* table = static_cast<const uint8_t*>(plane.parameters);
  const bool dense = plane.is_dense<uint8_t>(0) && plane.is_dense<uint8_t>(1);
  for (int64_t row = 0; row < plane.rows; ++row) {
    auto* to = plane.row<uint8_t>(0, row);
    const auto* from = plane.row<uint8_t>(1, row);
    int64_t i = 0;
    for (; dense && i + 8 <= plane.columns; i += 8) {
#pragma GCC unroll 8
      for (int j = 0; j < 8; ++j) to[i + j] = table[from[i + j]];
    }
    for (; i < plane.columns; ++i) plane.at<uint8_t>(0, row, i) = table[plane.at<uint8_t>(1, row, i)];
  }
}

}  // namespace

ByteScale read_byte_scale(Context& context, int index, ElementType type) {
  ByteScale result = {static_cast<float>(context.parameters.number(index)), 0};
  if (context.inputs.has(index + 1)) {
    context.inputs.plain(index + 1, type);
    result.zero_point = static_cast<int>(context.parameters.integer(index + 1));
  }
  return result;
}

const uint8_t* byte_table(Context& context, ElementType type, ByteScale to, ByteScale from,
                          FunctionRef<float(float)> function) {
  auto* table = context.memory.table<uint8_t>(256);
  const int least = type == kInt8 ? -128 : 0;
  for (int value = least; value < least + 256; ++value) {
    const float result = function(from.scale * static_cast<float>(value - from.zero_point));
    const float level = std::rint(result / to.scale) + static_cast<float>(to.zero_point - least);
    table[value & 255] = least + (level > 255 ? 255 : level > 0 ? static_cast<int>(level) : 0);
  }
  return table;
}

const uint8_t* requantizing_table(Context& context, ElementType type, ByteScale to, ByteScale from) {
  return to == from ? nullptr : byte_table(context, type, to, from, [](float x) { return x; });
}

void look_up(Context& context, const View& to, const View& from, const uint8_t* table) {
  if (table == nullptr) return context.steps.copy(to, from);
  const View operands[] = {to, from};
  context.steps.sweep(Sweep(to.shape, operands, look_up_plane, table), 2);
}

}  // namespace opkiln
