// What the patterns share that compute in integers between DequantizeLinear and QuantizeLinear.
#pragma once

#include "patterns/match.h"

namespace opkiln {

// The sum of so many products of bytes, each less its zero point, fits 32 bits.
inline constexpr int64_t kMostSummedProducts = INT32_MAX / (255 * 255);

// Bytes that stand for floats. The scale and the zero point are weights.
struct Quantized {
  // The bytes that a value is dequantised from, with one scale; or one for each position on `axis`, if given.
  static Quantized before(const Match& match, ValueId value, int axis = -1);
  // What a value is quantised to, with one scale, if nothing else reads it. That node joins the match.
  static Quantized after(Match& match, ValueId value);

  explicit operator bool() const { return type != kUndefined; }

  // The scale, where there is only one. It is positive.
  double step(const Rewriter& graph) const;

  // Whether both stand for the same floats.
  bool is_like(const Quantized& other, const Rewriter& graph) const;

  ElementType type = kUndefined;
  ValueId bytes = kAbsent, scale = kAbsent, zero_point = kAbsent;
};

// Replaces the match by a kernel with the attributes of its start, and which reads the bytes behind that
// node's first `dequantized` inputs.
void replace_quantized(Match& match, size_t dequantized, const char* name, std::span<const ValueId> inputs,
                       void (*kernel)(Context&));

}  // namespace opkiln
