// Tensors.
#include "onnxruntime_api/values.h"

#include <cstdlib>
#include <cstring>

#include "types/raw.h"

namespace opkiln::onnxruntime {
namespace {

// No element is wider than 128 bits, so no size overflows, even in bits.
constexpr uint64_t kMaxElements = SIZE_MAX / 256;

Status* shape(Value& value, const int64_t* dims, size_t rank, int type) {
  const ElementType element = element_type(to_onnx(type));
  if (element == kUndefined) return complain(Code::kInvalidArgument, "there is no element type %d", type);
  value.info.type = to_onnx(type);
  if (Status* status = SetDimensions(&value.info, dims, rank)) return status;
  const auto count = static_cast<uint64_t>(element_count(value.info));
  if (count > kMaxElements)
    return complain(Code::kInvalidArgument, "a tensor's size is negative or overflows");
  value.count = count;
  value.bytes = element == kString ? value.count * sizeof(opkiln_string) : raw_bytes(element, value.count);
  return nullptr;
}

Status* CreateTensorWithDataAsOrtValue(const MemoryInfo* memory, void* data, size_t bytes,
                                       const int64_t* dims, size_t rank, int type, Value** out) {
  Status* status = CreateTensorWithDataAndDeleterAsOrtValue(nullptr, data, bytes, dims, rank, type, out);
  if (status == nullptr) (*out)->memory = *memory;
  return status;
}

Status* no_tensor() { return complain(Code::kInvalidArgument, "the value is no tensor"); }

Status* GetTensorData(const Value* value, void** out) {
  return value->info.depth == 0 ? answer(out, value->data) : no_tensor();
}

Status* IsTensor(const Value* value, int* out) { return answer(out, value->info.depth == 0); }
Status* HasValue(const Value* value, int* out) { return answer(out, value->info.kind() != Kind::kOptional); }
Status* GetValueType(const Value* value, Kind* out) { return answer(out, value->info.kind()); }
Status* GetTypeInfo(const Value* value, TensorInfo** out) { return hand_out(value->info, out); }
Status* GetTensorSizeInBytes(const Value* value, size_t* out) { return answer(out, value->bytes); }
Status* GetTensorTypeAndShape(const Value* value, TensorInfo** out) {
  return value->info.depth == 0 ? GetTypeInfo(value, out) : no_tensor();
}
Status* GetTensorMemoryInfo(const Value* value, const MemoryInfo** out) {
  return answer(out, &value->memory);
}
Status* IsSparseTensor(const Value*, int* out) { return answer(out, 0); }

Status* GetTensorElementTypeAndShapeDataReference(const Value* value, int* type, const int64_t** dims,
                                                  size_t* rank) {
  *type = from_onnx(value->info.type);
  *dims = value->info.rank != 0 ? value->info.dims : nullptr;
  return answer(rank, value->info.rank);
}

Status* TensorAt(const Value* value, const int64_t* location, size_t rank, void** out) {
  const int bytes = serialized_bits(element_type(value->info.type)) / 8;
  if (bytes == 0 || value->info.depth != 0 || rank != value->info.rank) {
    return complain(Code::kInvalidArgument,
                    "TensorAt needs numbers of whole bytes, and an index for each axis");
  }
  int64_t index = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (location[axis] < 0 || location[axis] >= value->info.dims[axis]) {
      return complain(Code::kInvalidArgument, "the index of axis %zu is out of range", axis);
    }
    index = index * value->info.dims[axis] + location[axis];
  }
  return answer(out, static_cast<char*>(value->data) + index * bytes);
}

}  // namespace

Status* CreateTensorAsOrtValue(Allocator* allocator, const int64_t* dims, size_t rank, int type,
                               Value** out) {
  Value value = {.owner = allocator};
  if (Status* status = shape(value, dims, rank, type)) return status;
  if (value.bytes != 0) {
    value.data = allocator->allocate(allocator, value.bytes);
    if (value.data == nullptr) return out_of_memory();
  }
  for (opkiln_string& text : value.strings()) text = {};
  Status* status = hand_out(value, out);
  if (status != nullptr) allocator->free(allocator, value.data);
  return status;
}

Status* CreateTensorWithDataAndDeleterAsOrtValue(Allocator* owner, void* data, size_t bytes,
                                                 const int64_t* dims, size_t rank, int type, Value** out) {
  if (type == OPKILN_STRING) return complain(Code::kInvalidArgument, "a tensor of strings must own its data");
  Value value = {.data = data, .owner = owner};
  if (Status* status = shape(value, dims, rank, type)) return status;
  if (bytes < value.bytes) {
    return complain(Code::kInvalidArgument, "the tensor needs %zu bytes, not %zu", value.bytes, bytes);
  }
  return hand_out(value, out);
}

Value* retain(const Value* value) {
  auto* shared = const_cast<Value*>(value);
  __atomic_add_fetch(&shared->references, 1, __ATOMIC_RELAXED);
  return shared;
}

void ReleaseValue(Value* value) {
  if (value == nullptr || __atomic_sub_fetch(&value->references, 1, __ATOMIC_ACQ_REL) != 0) return;
  for (Value* item : value->items()) ReleaseValue(item);
  for (const opkiln_string& text : value->strings()) std::free(const_cast<char*>(text.data));
  if (value->owner != nullptr && value->data != nullptr) value->owner->free(value->owner, value->data);
  std::free(value);
}

void add_values(Table& table) {
  table.set(48, CreateTensorAsOrtValue);
  table.set(49, CreateTensorWithDataAsOrtValue);
  table.set(50, IsTensor);
  table.set(51, GetTensorData);  // GetTensorMutableData
  table.set(65, GetTensorTypeAndShape);
  table.set(66, GetTypeInfo);
  table.set(67, GetValueType);
  table.set(96, ReleaseValue);
  table.set(143, TensorAt);
  table.set(178, IsSparseTensor);
  table.set(192, HasValue);
  table.set(194, GetTensorMemoryInfo);
  table.set(292, CreateTensorWithDataAndDeleterAsOrtValue);
  table.set(318, GetTensorSizeInBytes);
  table.set(378, GetTensorData);
  table.set(414, GetTensorElementTypeAndShapeDataReference);
}

}  // namespace opkiln::onnxruntime
