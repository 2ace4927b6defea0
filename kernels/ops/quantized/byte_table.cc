#include "ops/quantized/byte_table.h"

#include <cmath>

#include "base/failure.h"
#include "simd/byte_levels.h"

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

struct Rescaling {
  simd::Levels from;
  int zero_point;
  const uint8_t* table;  // Of the same results.
};

void rescale_plane(const Plane& plane) {
  const auto& rescaling = *static_cast<const Rescaling*>(plane.parameters);
  if (plane.columns < 16 || !plane.is_dense<uint8_t>(0) || !plane.is_dense<uint8_t>(1)) {
    Plane by_table = plane;
    by_table.parameters = rescaling.table;
    return look_up_plane(by_table);
  }
  for (int64_t row = 0; row < plane.rows; ++row) {
    simd::rescale_bytes(plane.row<uint8_t>(1, row), plane.columns, rescaling.from, rescaling.zero_point,
                        plane.row<uint8_t>(0, row));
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
  const View operands[] = {to, from};
  context.steps.sweep(Sweep(to.shape, operands, look_up_plane, table), 2);
}

void requantize(Context& context, ElementType type, const View& to, ByteScale to_scale, const View& from,
                ByteScale from_scale) {
  const uint8_t* table = requantizing_table(context, type, to_scale, from_scale);
  if (table == nullptr) return context.steps.copy(to, from);
  // One multiplication is quicker than the table, but may round the other way.
  const Rescaling& rescaling = context.memory.keep(Rescaling{
      {from_scale.scale / to_scale.scale, from_scale.zero_point, type == kInt8}, to_scale.zero_point, table});
  uint8_t all[256], results[256];
  for (int i = 0; i < 256; ++i) all[i] = i;
  simd::rescale_bytes(all, 256, rescaling.from, rescaling.zero_point, results);
  const View operands[] = {to, from};
  if (std::memcmp(results, table, 256) == 0)
    return context.steps.sweep(Sweep(to.shape, operands, rescale_plane, &rescaling));
  look_up(context, to, from, table);
}

}  // namespace opkiln
