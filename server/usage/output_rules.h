// The types of outputs that no type variable gives: those that come from an attribute, or from wrapping or
// unwrapping an input. Operators with subgraphs are left to the inference that walks them.
#pragma once

#include <span>
#include <string_view>

#include "server/usage/value_type.h"

namespace opkiln {

// A node with the types of its inputs, and the output that is asked for.
struct OutputQuestion {
  const model::Node& node;
  int since_version;
  std::span<const ValueType> inputs;
  size_t output;
};

// Gives kAnyType to leave the output to the schema.
using OutputRule = ValueType (*)(const OutputQuestion&);

// Null for most operators.
OutputRule output_rule(std::string_view domain, std::string_view op);

}  // namespace opkiln
