// Rows of usage, as our kernels see them.
#pragma once

#include "selection/record.h"
#include "server/usage/usage.h"

namespace opkiln {

// The other origins say what ONNX Runtime would run. Constant nodes become weights as a model is read.
inline bool runs_here(const UsageRow& row) {
  return (row.origin == Origin::kNode || row.origin == Origin::kConfig || row.origin == Origin::kPin) &&
         !(row.domain == model::kOnnxDomain && row.op == "Constant");
}

// A sequence or an optional counts as what it holds.
inline const ValueType& held_type(const UsageRow& row, KernelRecord::Argument argument) {
  return argument.index < 0 ? kAbsentType : argument_type(row, argument.is_output, argument.index).held();
}

// A Cast to the type that its input has needs no kernel, in libraries from this revision on.
inline constexpr int kIdleCastRevision = 2;
inline bool is_idle_cast(const UsageRow& row) {
  return row.origin == Origin::kNode && row.domain == model::kOnnxDomain && row.op == "Cast" &&
         row.version >= 6 && row.inputs.size() == 1 && row.inputs == row.outputs &&
         row.inputs[0].element() != kUndefined;
}

}  // namespace opkiln
