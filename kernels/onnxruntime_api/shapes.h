#pragma once

#include "model/model.h"
#include "onnxruntime_api/table.h"
#include "runtime/shape.h"

namespace opkiln::onnxruntime {

// What the API calls type info, and also its tensor type and shape info: all values are tensors.
struct TensorInfo {
  int type = 0;
  bool has_shape = true;
  size_t rank = 0;
  int64_t dims[kMaxRank] = {};
  const char* names[kMaxRank] = {};  // Null for none. They follow the struct in its allocation.
};

Status* SetDimensions(TensorInfo* info, const int64_t* dims, size_t rank);

// -1 if a dimension is open, or if the count overflows.
int64_t element_count(const TensorInfo& info);

// `type` is null if the model does not declare one.
Status* hand_out_declared(const model::Type* type, TensorInfo** out);

}  // namespace opkiln::onnxruntime
