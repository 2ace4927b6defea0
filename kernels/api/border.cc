#include "api/border.h"

#include <algorithm>

#include "base/extras.h"
#include "base/failure.h"
#include "base/privileged.h"
#include "base/word_list.h"
#include "types/raw.h"

namespace opkiln {
namespace {

using Kind = Tensor::Kind;

size_t bytes_at_the_border(const Tensor& tensor) {
  return tensor.has_strings() ? tensor.count() * sizeof(opkiln_string)
                              : raw_bytes(tensor.type, tensor.count());
}

const char* type_name(const opkiln_tensor& value) {
  return holds_values(value) ? nth_word("a sequence\0a map\0an optional", value.type - OPKILN_SEQUENCE)
                             : name_of(element_type(value.type));
}

[[noreturn]] void fail_type(const opkiln_tensor& declared, const opkiln_tensor& given) {
  fail("input '%s' is %s; the model wants %s", declared.name, type_name(given), type_name(declared));
}

// Makes `holder` one of `count` items, and gives those to be filled.
opkiln_tensor* hold(opkiln_tensor& holder, int32_t type, size_t count, Arena& arena) {
  const std::span<opkiln_tensor> items = arena.array<opkiln_tensor>(count);
  holder = {holder.name, type, 1, &arena.make<int64_t>(std::ssize(items)), items.data(), items.size_bytes()};
  return items.data();
}

// The type and shape of `given`, once it is found to be a whole tensor that fits its declaration.
Tensor check_tensor(const opkiln_tensor& declared, const opkiln_tensor& given) {
  Tensor tensor = {.kind = Kind::kTensor, .type = element_type(given.type)};
  if (!kStorable.contains(tensor.type) || (declared.type != 0 && given.type != declared.type)) {
    fail_type(declared, given);
  }
  if (tensor.type == kString) require_extra<Extra::kStrings>();
  if (kNarrow.contains(tensor.type)) require_extra<Extra::kNarrowTypes>();
  if (given.rank < 0 || (given.rank > 0 && given.dims == nullptr))
    fail("input '%s' has no shape", declared.name);
  tensor.shape = std::span(given.dims, given.rank);
  // Converters write an empty shape for an unknown one too, so ONNX Runtime takes any shape for a scalar.
  bool fits = declared.rank <= 0 || declared.rank == given.rank;
  for (int axis = 0; fits && axis < declared.rank; ++axis) {
    fits = declared.dims[axis] < 0 || declared.dims[axis] == given.dims[axis];
  }
  if (!fits) {
    fail("input '%s' has shape %s; the model wants %s", declared.name, tensor.shape.text().chars,
         Shape(std::span(declared.dims, declared.rank)).text().chars);
  }
  if (given.bytes != bytes_at_the_border(tensor) || (given.data == nullptr && given.bytes != 0)) {
    fail("input '%s' must have %zu bytes of data", declared.name, bytes_at_the_border(tensor));
  }
  return tensor;
}

Tensor take_in_tensor(const opkiln_tensor& declared, const opkiln_tensor& given, Arena& arena) {
  Tensor tensor = check_tensor(declared, given);
  const bool is_aligned = reinterpret_cast<uintptr_t>(given.data) % stored_size(tensor.type) == 0;
  if (is_aligned && given.bytes != 0 && !(kNarrow | kString).contains(tensor.type) &&
      (tensor.type != kBool || are_bools(given.data, given.bytes))) {
    tensor.data = const_cast<void*>(given.data);
    return tensor;
  }
  void* data = arena.allocate_uninitialized(tensor.bytes(), 1);
  tensor.data = data;
  if (!tensor.has_strings()) {
    widen(tensor.type, given.data, tensor.count(), data);
    return tensor;
  }
  const auto* text = static_cast<const opkiln_string*>(given.data);
  for (std::string_view& view : std::span(static_cast<std::string_view*>(data), tensor.count())) {
    view = {text->data, text->size};
    ++text;
  }
  return tensor;
}

}  // namespace

opkiln_tensor declare_value(const char* name, const model::Type* type, Arena& arena) {
  opkiln_tensor declared = {.name = name, .rank = -1};
  if (type == nullptr) return declared;
  if (type->kind != model::Type::Kind::kTensor) require_extra<Extra::kContainers>();
  if (type->kind == model::Type::Kind::kMap) {
    opkiln_tensor* items = hold(declared, OPKILN_MAP, 2, arena);
    items[0] = {name, static_cast<int32_t>(type->element), -1};
    items[1] = {name, declare_value(name, type->inner, arena).type, -1};
    return declared;
  }
  if (type->kind != model::Type::Kind::kTensor) {
    const int32_t holder = type->kind == model::Type::Kind::kSequence ? OPKILN_SEQUENCE : OPKILN_OPTIONAL;
    *hold(declared, holder, 1, arena) = declare_value(name, type->inner, arena);
    return declared;
  }
  declared.type = static_cast<int32_t>(type->element);
  if (!type->has_shape) return declared;
  const std::span<int64_t> dims = arena.array<int64_t>(type->shape.size());
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] = std::max<int64_t>(type->shape[axis].size, -1);
  declared.rank = static_cast<int32_t>(dims.size());
  declared.dims = dims.data();
  return declared;
}

Tensor take_in(const opkiln_tensor& declared, const opkiln_tensor* given, Arena& arena) {
  const bool is_optional = declared.type == OPKILN_OPTIONAL;
  if (given == nullptr && !is_optional) fail("input '%s' is missing", declared.name);
  if (!holds_values(declared)) return take_in_tensor(declared, *given, arena);
  require_extra<Extra::kContainers>();
  if (given == nullptr) return {.kind = Kind::kEmptyOptional};
  const opkiln_tensor* wanted = items_of(declared).data();
  if (given->type != declared.type) {
    if (!is_optional) fail_type(declared, *given);
    return take_in(*wanted, given, arena);
  }
  const std::span<const opkiln_tensor> items = items_of(*given);
  const bool is_map = declared.type == OPKILN_MAP;
  bool sound = given->bytes == items.size_bytes() && (items.empty() || items.data() != nullptr) &&
               (is_map ? items.size() == 2 : !is_optional || items.size() <= 1);
  if (sound && is_optional) {
    return items.empty() ? Tensor{.kind = Kind::kEmptyOptional} : take_in(*wanted, items.data(), arena);
  }
  const std::span<Tensor> taken = arena.array<Tensor>(sound ? items.size() : 0);
  for (size_t i = 0; i < taken.size(); ++i) {
    opkiln_tensor item = wanted[is_map ? i : 0];
    if (!holds_values(item)) item.rank = -1;  // Nor does ONNX Runtime hold items to their declared shape.
    taken[i] = take_in(item, &items[i], arena);
    if (is_map) sound &= taken[i].rank() == 1 && taken[i].shape == taken[0].shape;
  }
  if (!sound) fail("input '%s' does not hold what %s must", declared.name, type_name(declared));
  return {.kind = is_map ? Kind::kMap : Kind::kSequence,
          .type = element_type(wanted->type),
          .data = taken.data(),
          .shape = {std::ssize(taken)}};
}

opkiln_tensor let_out(const Tensor& value, bool as_optional, bool stays, Arena& arena) {
  opkiln_tensor result = {};
  const bool is_empty = value.kind == Kind::kEmptyOptional;
  if (as_optional || value.kind != Kind::kTensor) {
    require_extra<Extra::kContainers>();
    const bool wraps = as_optional || is_empty;
    const std::span<const Tensor> items = wraps ? std::span(&value, is_empty ? 0 : 1) : value.items();
    const int32_t type = wraps ? OPKILN_OPTIONAL : value.kind == Kind::kMap ? OPKILN_MAP : OPKILN_SEQUENCE;
    opkiln_tensor* next = hold(result, type, items.size(), arena);
    for (const Tensor& item : items) *next++ = let_out(item, false, false, arena);
    return result;
  }
  const size_t count = value.count(), bytes = bytes_at_the_border(value);
  void* const stored = Privileged::open(value.data);
  void* data = stored;
  if (value.type == kString) {
    require_extra<Extra::kStrings>();
    const std::span<opkiln_string> texts = arena.array<opkiln_string>(count);
    for (size_t i = 0; i < count; ++i) {
      const std::string_view text = arena.copy(static_cast<std::string_view*>(stored)[i]);
      texts[i] = {text.data(), text.size()};
    }
    data = texts.data();
  } else if (kNarrow.contains(value.type) || !stays) {
    data = arena.allocate_uninitialized(bytes, 1);
    narrow(value.type, stored, count, data);
  }
  int64_t* dims = arena.array<int64_t>(value.rank()).data();
  for (int axis = 0; axis < value.rank(); ++axis) dims[axis] = value.shape[axis];
  return {nullptr, static_cast<int32_t>(value.type), value.rank(), dims, data, bytes};
}

}  // namespace opkiln
