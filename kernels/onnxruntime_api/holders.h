// Sequences and maps, and the way between the API's values and those of opkiln.h.
#pragma once

#include "base/arena.h"
#include "onnxruntime_api/values.h"

namespace opkiln::onnxruntime {

// It points into the value. Calls `fail`.
opkiln_tensor view_of(const Value& value, Arena& arena);

// Into the caller's tensor if there is one, and otherwise into a new value, which the caller releases even on
// failure.
Status* deliver(const opkiln_tensor& result, Value*& value);

}  // namespace opkiln::onnxruntime
