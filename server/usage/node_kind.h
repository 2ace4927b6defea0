#pragma once

#include <string_view>

#include "server/usage/chains.h"

namespace opkiln {

// All that the search for patterns needs to know of an operator.
struct NodeKind {
  // Made once for each operator that has a schema; all others share one kind, which is part of no pattern.
  static const NodeKind& of(std::string_view domain, std::string_view op);

  const Role& role(Operands operands) const { return roles[static_cast<size_t>(operands)]; }

  std::string_view op;
  Role roles[3];
  bool quantizes = false, dequantizes = false;
  bool casts = false;
  bool clamps = false;      // A QuantizeLinear after it can do its job.
  bool moves = false;       // Quantisation may be carried across it, in either direction.
  bool multiplies = false;  // Its second input is a matrix or a filter.
  bool has_window = false;  // A convolution or a pooling.
  bool convolves = false;
  bool keeps_axes = false;   // A Transpose before it might go after it instead.
  bool reads_shape = false;  // Its result is constant wherever shapes are.
  bool takes_part = false;   // Gather or Slice.
  bool is_composite = false;
  bool has_quantized_form = false;  // One that prefers its channels last.
  bool is_quantized_form = false;
};

}  // namespace opkiln
