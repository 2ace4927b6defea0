#pragma once

#include "include/opkiln.h"
#include "model/model.h"
#include "onnxruntime_api/table.h"
#include "runtime/shape.h"

namespace opkiln::onnxruntime {

// The API's numbers for the kinds of value.
enum class Kind : int { kUnknown = 0, kTensor = 1, kSequence = 2, kMap = 3, kOptional = 6 };

// ONNX Runtime numbered its last three element types before ONNX did, and otherwise.
constexpr int from_onnx(int type) {
  return type == OPKILN_FLOAT8E8M0 ? 26 : type == OPKILN_UINT2 || type == OPKILN_INT2 ? type - 1 : type;
}
constexpr int to_onnx(int type) {
  return type == 26 ? OPKILN_FLOAT8E8M0 : type == 24 || type == 25 ? type + 1 : type;
}

// All that the API has infos for: a tensor's type and shape, within any sequences, maps and optionals.
struct TensorInfo {
  static constexpr int kMostHolders = 4;

  struct Holder {
    uint8_t kind, key_type;
  };

  Kind kind() const { return depth == 0 ? Kind::kTensor : static_cast<Kind>(holders[depth - 1].kind); }
  // False if that is too deep.
  bool wrap(Kind outer, int key_type = 0) {
    if (depth < kMostHolders) holders[depth] = {static_cast<uint8_t>(outer), static_cast<uint8_t>(key_type)};
    return depth < kMostHolders && ++depth > 0;
  }

  int type = 0;  // By ONNX's numbers.
  int depth = 0;
  Holder holders[kMostHolders] = {};  // The innermost first.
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
