// I/O binding: the names and values of a run, kept from one to the next.
#include <cstdlib>
#include <cstring>
#include <utility>

#include "onnxruntime_api/sessions.h"

namespace opkiln::onnxruntime {
namespace {

// The inputs or the outputs. As in ONNX Runtime, only a run asks whether the model has their names.
struct Side {
  char** names;
  Value** values;
  bool* are_ours;  // Made by a run, and so made anew by the next.
  size_t count;
};

struct Binding {
  Side inputs, outputs;
};

Status* CreateIoBinding(SharedSession*, Binding** out) { return hand_out({}, out); }

template <Side Binding::*kSide>
void ClearBound(Binding* binding) {
  const Side side = std::exchange(binding->*kSide, {});
  for (size_t i = 0; i < side.count; ++i) {
    ReleaseValue(side.values[i]);
    std::free(side.names[i]);
  }
  std::free(side.names);
  std::free(side.values);
  std::free(side.are_ours);
}

void ReleaseIoBinding(Binding* binding) {
  if (binding == nullptr) return;
  ClearBound<&Binding::inputs>(binding);
  ClearBound<&Binding::outputs>(binding);
  std::free(binding);
}

template <class T>
bool append(T*& items, size_t count) {
  void* longer = std::realloc(items, (count + 1) * sizeof(T));  // NOLINT(*-sizeof-*)
  if (longer != nullptr) (items = static_cast<T*>(longer))[count] = {};
  return longer != nullptr;
}

Status* bind(Side& side, const char* name, const Value* value) {
  size_t at = 0;
  while (at < side.count && std::strcmp(side.names[at], name) != 0) ++at;
  if (at == side.count) {
    if (!append(side.names, at) || !append(side.values, at) || !append(side.are_ours, at))
      return out_of_memory();
    if (Status* status = hand_out_bytes(name, std::strlen(name) + 1, &side.names[at])) return status;
    ++side.count;
  }
  side.are_ours[at] = value == nullptr;
  ReleaseValue(std::exchange(side.values[at], value != nullptr ? retain(value) : nullptr));
  return nullptr;
}

Status* BindInput(Binding* binding, const char* name, const Value* value) {
  return bind(binding->inputs, name, value);
}
Status* BindOutput(Binding* binding, const char* name, const Value* value) {
  return bind(binding->outputs, name, value);
}

Status* BindOutputToDevice(Binding* binding, const char* name, const MemoryInfo*) {
  return BindOutput(binding, name, nullptr);
}

Status* RunWithBinding(SharedSession* session, const Options* options, const Binding* binding) {
  const auto& [inputs, outputs] = *binding;
  for (size_t i = 0; i < outputs.count; ++i) {
    if (outputs.are_ours[i]) ReleaseValue(std::exchange(outputs.values[i], nullptr));
  }
  return Run(session, options, inputs.names, inputs.values, inputs.count, outputs.names, outputs.count,
             outputs.values);
}

// The names come one after the other, without NULs.
Status* GetBoundOutputNames(const Binding* binding, Allocator* allocator, char** texts, size_t** sizes,
                            size_t* count) {
  const Side& side = binding->outputs;
  *texts = nullptr;
  *sizes = nullptr;
  if ((*count = side.count) == 0) return nullptr;
  size_t bytes = 1;
  for (size_t i = 0; i < side.count; ++i) bytes += std::strlen(side.names[i]);
  *texts = static_cast<char*>(allocator->allocate(allocator, bytes));
  if (*texts == nullptr) return out_of_memory();
  *sizes = static_cast<size_t*>(allocator->allocate(allocator, side.count * sizeof(size_t)));
  if (*sizes == nullptr) {
    allocator->free(allocator, *texts);
    return out_of_memory();
  }
  for (size_t i = 0, used = 0; i < side.count; used += (*sizes)[i++])
    std::memcpy(*texts + used, side.names[i], (*sizes)[i] = std::strlen(side.names[i]));
  return nullptr;
}

Status* GetBoundOutputValues(const Binding* binding, Allocator* allocator, Value*** out, size_t* count) {
  const Side& side = binding->outputs;
  *out = nullptr;
  if ((*count = side.count) == 0) return nullptr;
  for (size_t i = 0; i < side.count; ++i) {
    if (side.values[i] == nullptr) return complain(Code::kFail, "no run has made output '%s'", side.names[i]);
  }
  *out = static_cast<Value**>(allocator->allocate(allocator, side.count * sizeof(void*)));
  if (*out == nullptr) return out_of_memory();
  for (size_t i = 0; i < side.count; ++i) (*out)[i] = retain(side.values[i]);
  return nullptr;
}

}  // namespace

void add_bindings(Table& table) {
  table.set(133, RunWithBinding);
  table.set(134, CreateIoBinding);
  table.set(135, ReleaseIoBinding);
  table.set(136, BindInput);
  table.set(137, BindOutput);
  table.set(138, BindOutputToDevice);
  table.set(139, GetBoundOutputNames);
  table.set(140, GetBoundOutputValues);
  table.set(141, ClearBound<&Binding::inputs>);
  table.set(142, ClearBound<&Binding::outputs>);
}

}  // namespace opkiln::onnxruntime
