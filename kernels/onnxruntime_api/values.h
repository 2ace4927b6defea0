#pragma once

#include "include/opkiln.h"
#include "onnxruntime_api/memory.h"
#include "onnxruntime_api/shapes.h"

namespace opkiln::onnxruntime {

// A tensor's data is laid out as in opkiln.h, and each of its strings is a malloc of its own. A sequence's or
// a map's is an array of values. An optional is what it holds, or of its own kind and without items.
struct Value {
  TensorInfo info;
  size_t count = 0, bytes = 0;
  void* data = nullptr;
  Allocator* owner = nullptr;  // Null for data that is the caller's.
  MemoryInfo memory;
  int references = 1;

  std::span<Value*> items() const { return {static_cast<Value**>(data), info.depth != 0 ? count : 0}; }

  // Empty for a tensor of another type.
  std::span<opkiln_string> strings() const {
    return {static_cast<opkiln_string*>(data), info.type == OPKILN_STRING && info.depth == 0 ? count : 0};
  }
};

// `type` is by the API's numbers.
Status* CreateTensorAsOrtValue(Allocator* allocator, const int64_t* dims, size_t rank, int type, Value** out);
Status* CreateTensorWithDataAndDeleterAsOrtValue(Allocator* owner, void* data, size_t bytes,
                                                 const int64_t* dims, size_t rank, int type, Value** out);
Value* retain(const Value* value);
void ReleaseValue(Value* value);

Status* set_string(Value* value, size_t index, const char* text, size_t size);

}  // namespace opkiln::onnxruntime
