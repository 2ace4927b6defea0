#include "onnxruntime_api/holders.h"

#include <algorithm>
#include <cstring>

#include "api/values.h"
#include "base/failure.h"
#include "os/os.h"

namespace opkiln::onnxruntime {
namespace {

// Its items are null.
Status* create_holder(Kind kind, size_t count, Value** out) {
  Value holder = {.info = {.has_shape = false}, .count = count, .owner = default_allocator()};
  holder.info.wrap(kind);
  holder.data = count < SIZE_MAX / sizeof(Value*) ? os::allocate((count + 1) * sizeof(Value*)) : nullptr;
  if (holder.data == nullptr) return out_of_memory();
  for (Value*& item : holder.items()) item = nullptr;
  Status* status = hand_out(holder, out);
  if (status != nullptr) os::deallocate(holder.data);
  return status;
}

void take_type_from_items(Value& holder) {
  if (holder.count == 0) return;
  const Kind kind = holder.info.kind();
  const TensorInfo& last = holder.items().back()->info;
  holder.info = {
      .type = last.type, .depth = std::min(last.depth, TensorInfo::kMostHolders - 1), .has_shape = false};
  std::memcpy(holder.info.holders, last.holders, sizeof last.holders);
  holder.info.wrap(kind, holder.items()[0]->info.type);
}

Status* copy_of(const Value& value, Value*& copy) {
  Arena arena;
  Failure failure;
  Status* status = nullptr;
  return attempt(failure, [&] { status = deliver(view_of(value, arena), copy); }) ? status : out_of_memory();
}

Status* CreateValue(const Value* const* items, size_t count, Kind kind, Value** out) {
  bool is_sound = kind == Kind::kSequence ? count > 0 : kind == Kind::kMap && count == 2;
  for (size_t i = 0; is_sound && i < count; ++i) {
    const TensorInfo &item = items[i]->info, &first = items[0]->info;
    is_sound = kind == Kind::kMap
                   ? item.depth == 0 && item.rank == 1 && item.dims[0] == first.dims[0]
                   : item.kind() == first.kind() && item.kind() != Kind::kSequence && item.type == first.type;
  }
  if (is_sound && kind == Kind::kMap)
    is_sound = items[0]->info.type == OPKILN_INT64 || items[0]->info.type == OPKILN_STRING;
  if (!is_sound)
    return complain(Code::kInvalidArgument,
                    "a sequence takes tensors or maps of one type, and a map two tensors of shape [n], with "
                    "keys of int64 or string");
  Value* holder = nullptr;
  Status* status = create_holder(kind, count, &holder);
  for (size_t i = 0; status == nullptr && i < count; ++i) status = copy_of(*items[i], holder->items()[i]);
  if (status != nullptr) {
    ReleaseValue(holder);
    return status;
  }
  take_type_from_items(*holder);
  return answer(out, holder);
}

Status* GetValueCount(const Value* value, size_t* out) {
  return value->info.depth != 0 ? answer(out, value->count)
                                : complain(Code::kFail, "the value is no sequence or map");
}

Status* GetValue(const Value* value, int index, Allocator*, Value** out) {
  if (static_cast<size_t>(index) >= value->items().size())
    return complain(Code::kFail, "the value has no item %d", index);
  return answer(out, retain(value->items()[index]));
}

Status* deliver_holder(const opkiln_tensor& result, Value*& value) {
  const std::span<const opkiln_tensor> items = items_of(result);
  if (result.type == OPKILN_OPTIONAL && !items.empty()) return deliver(items[0], value);
  if (value != nullptr) return complain(Code::kInvalidArgument, "only a tensor can be given for an output");
  const Kind kind = result.type == OPKILN_SEQUENCE ? Kind::kSequence
                    : result.type == OPKILN_MAP    ? Kind::kMap
                                                   : Kind::kOptional;
  Status* status = create_holder(kind, items.size(), &value);
  for (size_t i = 0; status == nullptr && i < items.size(); ++i)
    status = deliver(items[i], value->items()[i]);
  if (status == nullptr) take_type_from_items(*value);
  return status;
}

}  // namespace

opkiln_tensor view_of(const Value& value, Arena& arena) {
  const TensorInfo& info = value.info;
  if (info.depth == 0) return tensor_of(value);
  const std::span<opkiln_tensor> items = arena.array<opkiln_tensor>(value.count);
  for (size_t i = 0; i < items.size(); ++i) items[i] = view_of(*value.items()[i], arena);
  return holder_of(info.kind() == Kind::kSequence ? OPKILN_SEQUENCE
                   : info.kind() == Kind::kMap    ? OPKILN_MAP
                                                  : OPKILN_OPTIONAL,
                   items);
}

Status* deliver(const opkiln_tensor& result, Value*& value) {
  if (holds_values(result)) return deliver_holder(result, value);
  const size_t rank = result.rank;
  if (value == nullptr) {
    if (Status* status =
            CreateTensorAsOrtValue(default_allocator(), result.dims, rank, from_onnx(result.type), &value))
      return status;
  }
  const TensorInfo& info = value->info;
  if (info.depth != 0 || info.type != result.type || info.rank != rank ||
      !std::equal(result.dims, result.dims + rank, info.dims)) {
    return complain(Code::kInvalidArgument, "the tensor given for output '%s' has another type or shape",
                    result.name != nullptr ? result.name : "");
  }
  if (result.type != OPKILN_STRING && result.bytes != 0 && value->data != result.data)
    std::memmove(value->data, result.data, result.bytes);
  const auto* texts = static_cast<const opkiln_string*>(result.data);
  for (size_t i = 0; i < value->strings().size(); ++i) {
    if (Status* status = set_string(value, i, texts[i].data, texts[i].size)) return status;
  }
  return nullptr;
}

void add_holders(Table& table) {
  table.set(80, GetValue);
  table.set(81, GetValueCount);
  table.set(82, CreateValue);
}

}  // namespace opkiln::onnxruntime
