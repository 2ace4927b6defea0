// Functions of a quantised byte, as tables of all 256 results.
#pragma once

#include "runtime/context.h"

namespace opkiln {

// How the bytes of a tensor stand for numbers.
struct ByteScale {
  float scale;
  int zero_point;

  bool operator==(const ByteScale&) const = default;
};

// Reads a scale, and from the next input a zero point, which may be absent.
ByteScale read_byte_scale(Context& context, int index, ElementType type);

// The table of `function`, indexed by a byte's bits.
const uint8_t* byte_table(Context& context, ElementType type, ByteScale to, ByteScale from,
                          FunctionRef<float(float)> function);

// Null if the scales agree.
const uint8_t* requantizing_table(Context& context, ElementType type, ByteScale to, ByteScale from);

// Records a copy through a table.
void look_up(Context& context, const View& to, const View& from, const uint8_t* table);

// Records a copy, to other memory, of bytes of this type into those of another scale.
void requantize(Context& context, ElementType type, const View& to, ByteScale to_scale, const View& from,
                ByteScale from_scale);

}  // namespace opkiln
