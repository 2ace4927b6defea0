// Sequences and maps, and the way between the API's values and those of opkiln.h.
#pragma once

#include "base/arena.h"
#include "onnxruntime_api/values.h"

namespace opkiln::onnxruntime {

// These point into the value. The second takes one of any kind, and calls `fail`.
inline opkiln_tensor tensor_of(const Value& value) {
  return {nullptr,         value.info.type, static_cast<int32_t>(value.info.rank),
          value.info.dims, value.data,      value.bytes};
}
opkiln_tensor view_of(const Value& value, Arena& arena);

// Into the caller's tensor if there is one, and otherwise into a new value, which the caller releases even on
// failure.
Status* deliver(const opkiln_tensor& result, Value*& value);

}  // namespace opkiln::onnxruntime
