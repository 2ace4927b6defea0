// What a custom operator may ask about its node.
#include <cstring>
#include <utility>

#include "onnxruntime_api/custom/custom_op.h"
#include "onnxruntime_api/holders.h"
#include "types/element_type.h"

namespace opkiln::onnxruntime {
namespace {

// Type 0 is any.
Status* find(const KernelInfo* node, const char* name, int type, const opkiln_tensor*& found) {
  for (const opkiln_tensor& attribute : std::span(node->attributes, node->attribute_count)) {
    if (std::strcmp(attribute.name, name) != 0) continue;
    if (attribute.type != 0 && (type == 0 || attribute.type == type)) return answer(&found, &attribute);
    return complain(Code::kFail, "attribute '%s' is of another type", name);
  }
  // Extensions tell an absent attribute from a faulty one by these words of ONNX Runtime's.
  return complain(Code::kFail, "No attribute with name:'%s'is defined.", name);
}

template <class T>
Status* get_one(const KernelInfo* node, const char* name, int type, T* out) {
  const opkiln_tensor* attribute = nullptr;
  if (Status* status = find(node, name, type, attribute)) return status;
  if (attribute->rank != 0) return complain(Code::kFail, "attribute '%s' is a list", name);
  return answer(out, *static_cast<const T*>(attribute->data));
}

// Sets `room` to the count, and fills `out` unless that is null.
Status* copy_out(const void* items, size_t count, size_t item_size, void* out, size_t* room) {
  if (std::exchange(*room, count) < count && out != nullptr)
    return complain(Code::kInvalidArgument, "the buffer is too small");
  if (out != nullptr && count != 0) std::memcpy(out, items, count * item_size);
  return nullptr;
}

Status* copy_text(const char* text, char* out, size_t* room) {
  return copy_out(text, std::strlen(text) + 1, 1, out, room);
}

template <class T, int kType>
Status* GetAttribute(const KernelInfo* node, const char* name, T* out) {
  return get_one(node, name, kType, out);
}

template <class T, int kType>
Status* GetAttributeArray(const KernelInfo* node, const char* name, T* out, size_t* room) {
  const opkiln_tensor* list = nullptr;
  if (Status* status = find(node, name, kType, list)) return status;
  return copy_out(list->data, list->bytes / sizeof(T), sizeof(T), out, room);
}

// It may hold any bytes, and a NUL follows them.
Status* GetAttribute_string(const KernelInfo* node, const char* name, char* out, size_t* room) {
  opkiln_string text = {};
  if (Status* status = get_one(node, name, OPKILN_STRING, &text)) return status;
  return copy_out(text.size != 0 ? text.data : "", text.size + 1, 1, out, room);
}

Status* GetAttributeArray_string(const KernelInfo* node, const char* name, Allocator* allocator, char*** out,
                                 size_t* count) {
  const opkiln_tensor* list = nullptr;
  if (Status* status = find(node, name, OPKILN_STRING, list)) return status;
  *count = list->bytes / sizeof(opkiln_string);
  if (out == nullptr) return nullptr;
  if (*count == 0) return answer(out, nullptr);
  *out = static_cast<char**>(allocator->allocate(allocator, *count * sizeof(char*)));
  if (*out == nullptr) return out_of_memory();
  for (size_t i = 0; i < *count; ++i) {
    const opkiln_string& text = static_cast<const opkiln_string*>(list->data)[i];
    if (Status* status = hand_out_text({text.data, text.size}, allocator, *out + i)) {
      while (i > 0) allocator->free(allocator, (*out)[--i]);
      allocator->free(allocator, std::exchange(*out, nullptr));
      return status;
    }
  }
  return nullptr;
}

Status* GetAttribute_tensor(const KernelInfo* node, const char* name, Allocator*, Value** out) {
  const opkiln_tensor* tensor = nullptr;
  *out = nullptr;
  Status* status = find(node, name, 0, tensor);
  if (status == nullptr) status = deliver(*tensor, *out);
  if (status != nullptr) ReleaseValue(std::exchange(*out, nullptr));
  return status;
}

enum Side { kInputs, kOutputs };

std::span<const opkiln_tensor> values_of(const KernelInfo* node, Side side) {
  return side == kInputs ? std::span(node->inputs, node->input_count)
                         : std::span(node->outputs, node->output_count);
}

Status* out_of_range(size_t index) {
  return complain(Code::kInvalidArgument, "index %zu is out of range", index);
}

template <Side kSide>
Status* GetCount(const KernelInfo* node, size_t* out) {
  return answer(out, values_of(node, kSide).size());
}

template <Side kSide>
Status* GetName(const KernelInfo* node, size_t index, char* out, size_t* room) {
  if (index >= values_of(node, kSide).size()) return out_of_range(index);
  const char* name = values_of(node, kSide)[index].name;
  return copy_text(name != nullptr ? name : "", out, room);
}

template <Side kSide>
Status* GetTypeInfo(const KernelInfo* node, size_t index, TensorInfo** out) {
  if (index >= values_of(node, kSide).size()) return out_of_range(index);
  const opkiln_tensor& declared = values_of(node, kSide)[index];
  TensorInfo info = {.type = declared.type, .has_shape = false};
  Status* status = declared.rank >= 0 ? SetDimensions(&info, declared.dims, declared.rank) : nullptr;
  return status != nullptr ? status : hand_out(info, out);
}

template <const char* KernelInfo::*kField>
Status* GetText(const KernelInfo* node, char* out, size_t* room) {
  return copy_text(node->*kField, out, room);
}

Status* GetOperatorSinceVersion(const KernelInfo* node, int* out) { return answer(out, node->opset); }
Status* CopyKernelInfo(const KernelInfo* node, const KernelInfo** out) { return answer(out, node); }
Status* GetAllocator(const KernelInfo*, int, Allocator** out) { return answer(out, default_allocator()); }

// An operator then reads the input as it computes.
Status* GetConstantInput_tensor(const KernelInfo*, size_t, int* is_constant, const Value** out) {
  *is_constant = 0;
  return answer(out, nullptr);
}

// Nothing is logged, so a logger need only be other than null.
Status* GetLogger(const void* owner, const void** out) { return answer(out, owner); }
Status* GetLoggingSeverityLevel(const void*, int* out) { return answer(out, 4); }  // Fatal.

}  // namespace

void add_kernel_infos(Table& table) {
  table.set(85, GetAttribute<float, OPKILN_FLOAT>);
  table.set(86, GetAttribute<int64_t, OPKILN_INT64>);
  table.set(87, GetAttribute_string);
  table.set(162, GetAttributeArray<float, OPKILN_FLOAT>);
  table.set(163, GetAttributeArray<int64_t, OPKILN_INT64>);
  table.set(217, CopyKernelInfo);
  table.set(218, ignore);  // ReleaseKernelInfo
  table.set(230, GetCount<kInputs>);
  table.set(231, GetCount<kOutputs>);
  table.set(232, GetName<kInputs>);
  table.set(233, GetName<kOutputs>);
  table.set(234, GetTypeInfo<kInputs>);
  table.set(235, GetTypeInfo<kOutputs>);
  table.set(236, GetAttribute_tensor);
  table.set(244, GetText<&KernelInfo::name>);
  table.set(245, GetLogger);  // Of a KernelInfo
  table.set(246, GetLogger);  // Of a KernelContext
  table.set(247, ignore);     // Logger_LogMessage
  table.set(248, GetLoggingSeverityLevel);
  table.set(249, GetConstantInput_tensor);
  table.set(278, GetAllocator);
  table.set(392, GetText<&KernelInfo::domain>);
  table.set(393, GetText<&KernelInfo::op>);
  table.set(394, GetOperatorSinceVersion);
  table.set(417, GetAttributeArray_string);
}

}  // namespace opkiln::onnxruntime
