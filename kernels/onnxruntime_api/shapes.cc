// The types and shapes of tensors.
#include "onnxruntime_api/shapes.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace opkiln::onnxruntime {
namespace {

Status* too_many_axes() { return complain(Code::kNotImplemented, "tensors have at most %d axes", kMaxRank); }

template <Kind kKind>
Status* CastTypeInfo(const TensorInfo* info, const TensorInfo** out) {
  return answer(out, info->kind() == kKind ? info : nullptr);
}

Status* GetOnnxTypeFromTypeInfo(const TensorInfo* info, Kind* out) { return answer(out, info->kind()); }

Status* GetMapKeyType(const TensorInfo* info, int* out) {
  return answer(out, info->holders[info->depth - 1].key_type);
}

Status* GetHeldType(const TensorInfo* info, TensorInfo** out) {
  TensorInfo held = *info;
  --held.depth;
  for (const char*& name : held.names) name = nullptr;
  return hand_out(held, out);
}

Status* GetDenotationFromTypeInfo(const TensorInfo*, const char** out, size_t* size) {
  *size = 0;
  return answer(out, "");
}

Status* CreateTensorTypeAndShapeInfo(TensorInfo** out) { return hand_out({.type = 1}, out); }
Status* SetTensorElementType(TensorInfo* info, int type) { return answer(&info->type, to_onnx(type)); }
Status* GetTensorElementType(const TensorInfo* info, int* out) { return answer(out, from_onnx(info->type)); }
Status* GetDimensionsCount(const TensorInfo* info, size_t* out) { return answer(out, info->rank); }
bool HasShape(const TensorInfo* info) { return info->has_shape; }

Status* GetDimensions(const TensorInfo* info, int64_t* out, size_t room) {
  for (size_t i = 0; i < std::min(room, info->rank); ++i) out[i] = info->dims[i];
  return nullptr;
}

Status* GetSymbolicDimensions(const TensorInfo* info, const char** out, size_t room) {
  for (size_t i = 0; i < std::min(room, info->rank); ++i)
    out[i] = info->names[i] != nullptr ? info->names[i] : "";
  return nullptr;
}

Status* GetTensorShapeElementCount(const TensorInfo* info, size_t* out) {
  return answer(out, static_cast<size_t>(element_count(*info)));
}

}  // namespace

Status* SetDimensions(TensorInfo* info, const int64_t* dims, size_t rank) {
  if (rank > kMaxRank) return too_many_axes();
  *info = {.type = info->type, .rank = rank};
  for (size_t i = 0; i < rank; ++i) info->dims[i] = dims[i];
  return nullptr;
}

int64_t element_count(const TensorInfo& info) {
  int64_t count = 1;
  for (size_t i = 0; i < info.rank; ++i) {
    if (info.dims[i] < 0 || __builtin_mul_overflow(count, info.dims[i], &count)) return -1;
  }
  return count;
}

Status* hand_out_declared(const model::Type* type, TensorInfo** out) {
  if (type == nullptr) return hand_out({.has_shape = false}, out);
  if (type->inner != nullptr) {
    const Kind kind = type->kind == model::Type::Kind::kSequence ? Kind::kSequence
                      : type->kind == model::Type::Kind::kMap    ? Kind::kMap
                                                                 : Kind::kOptional;
    if (Status* status = hand_out_declared(type->inner, out)) return status;
    if ((*out)->wrap(kind, static_cast<int>(type->element))) return nullptr;
    std::free(*out);
    return complain(Code::kNotImplemented, "the type is nested too deeply");
  }
  if (type->shape.size() > kMaxRank) return too_many_axes();
  size_t bytes = sizeof(TensorInfo);
  for (const model::Dimension& dimension : type->shape) bytes += dimension.name.size() + 1;
  auto* info = static_cast<TensorInfo*>(std::calloc(1, bytes));
  if (info == nullptr) return out_of_memory();

  info->type = static_cast<int>(type->element);
  info->has_shape = type->has_shape;
  char* name = reinterpret_cast<char*>(info + 1);
  for (const model::Dimension& dimension : type->shape) {
    if (!dimension.name.empty()) std::memcpy(name, dimension.name.data(), dimension.name.size());
    info->dims[info->rank] = std::max<int64_t>(dimension.size, -1);
    info->names[info->rank++] = name;
    name += dimension.name.size() + 1;
  }
  return answer(out, info);
}

void add_shapes(Table& table) {
  table.set(55, CastTypeInfo<Kind::kTensor>);
  table.set(56, GetOnnxTypeFromTypeInfo);
  table.set(57, CreateTensorTypeAndShapeInfo);
  table.set(58, SetTensorElementType);
  table.set(59, SetDimensions);
  table.set(60, GetTensorElementType);
  table.set(61, GetDimensionsCount);
  table.set(62, GetDimensions);
  table.set(63, GetSymbolicDimensions);
  table.set(64, GetTensorShapeElementCount);
  table.set(98, std::free);  // ReleaseTypeInfo
  table.set(99, std::free);  // ReleaseTensorTypeAndShapeInfo
  table.set(102, GetDenotationFromTypeInfo);
  table.set(103, CastTypeInfo<Kind::kMap>);
  table.set(104, CastTypeInfo<Kind::kSequence>);
  table.set(105, GetMapKeyType);
  table.set(106, GetHeldType);  // GetMapValueType
  table.set(107, GetHeldType);  // GetSequenceElementType
  table.set(108, std::free);    // ReleaseMapTypeInfo
  table.set(109, std::free);    // ReleaseSequenceTypeInfo
  table.set(250, CastTypeInfo<Kind::kOptional>);
  table.set(251, GetHeldType);  // GetOptionalContainedTypeInfo
  table.set(390, HasShape);     // TensorTypeAndShape_HasShape
}

}  // namespace opkiln::onnxruntime
