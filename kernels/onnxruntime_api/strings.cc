// Tensors of strings.
#include <cstdlib>
#include <cstring>

#include "onnxruntime_api/values.h"

namespace opkiln::onnxruntime {
namespace {

Status* check_index(const Value* value, size_t index) {
  if (index < value->strings().size()) return nullptr;
  return complain(Code::kInvalidArgument, "the tensor has no string %zu", index);
}

Status* check_count(const Value* value, size_t count) {
  if (value->info.type == OPKILN_STRING && count == value->count) return nullptr;
  return complain(Code::kInvalidArgument, "the tensor does not hold %zu strings", count);
}

Status* GetResizedStringTensorElementBuffer(Value* value, size_t index, size_t size, char** out) {
  if (Status* status = check_index(value, index)) return status;
  opkiln_string& text = value->strings()[index];
  *out = static_cast<char*>(std::realloc(const_cast<char*>(text.data), size != 0 ? size : 1));
  if (*out == nullptr) return out_of_memory();
  text = {*out, size};
  return nullptr;
}

Status* FillStringTensorElement(Value* value, const char* text, size_t index) {
  return set_string(value, index, text, std::strlen(text));
}

Status* FillStringTensor(Value* value, const char* const* texts, size_t count) {
  Status* status = check_count(value, count);
  for (size_t i = 0; status == nullptr && i < count; ++i)
    status = FillStringTensorElement(value, texts[i], i);
  return status;
}

Status* GetStringTensorElementLength(const Value* value, size_t index, size_t* out) {
  if (Status* status = check_index(value, index)) return status;
  return answer(out, value->strings()[index].size);
}

Status* GetStringTensorElement(const Value* value, size_t room, size_t index, char* out) {
  if (Status* status = check_index(value, index)) return status;
  const opkiln_string& text = value->strings()[index];
  if (room < text.size) return complain(Code::kFail, "the buffer is too small for string %zu", index);
  if (text.size != 0) std::memcpy(out, text.data, text.size);
  return nullptr;
}

Status* GetStringTensorDataLength(const Value* value, size_t* out) {
  *out = 0;
  for (const opkiln_string& text : value->strings()) *out += text.size;
  return check_count(value, value->count);
}

Status* GetStringTensorContent(const Value* value, char* out, size_t room, size_t* offsets, size_t count) {
  Status* status = check_count(value, count);
  for (size_t i = 0, used = 0; status == nullptr && i < count; used += value->strings()[i++].size) {
    offsets[i] = used;
    status = GetStringTensorElement(value, room - used, i, out + used);
  }
  return status;
}

}  // namespace

Status* set_string(Value* value, size_t index, const char* text, size_t size) {
  char* room = nullptr;
  Status* status = GetResizedStringTensorElementBuffer(value, index, size, &room);
  if (room != nullptr && size != 0) std::memcpy(room, text, size);
  return status;
}

void add_strings(Table& table) {
  table.set(52, FillStringTensor);
  table.set(53, GetStringTensorDataLength);
  table.set(54, GetStringTensorContent);
  table.set(127, GetStringTensorElementLength);
  table.set(128, GetStringTensorElement);
  table.set(129, FillStringTensorElement);
  table.set(252, GetResizedStringTensorElementBuffer);
}

}  // namespace opkiln::onnxruntime
