// I/O binding: the names and values of a run, kept from one to the next.
#include <cstdlib>
#include <cstring>
#include <utility>

#include "onnxruntime_api/sessions.h"

namespace opkiln::onnxruntime {
namespace {

// The inputs or the outputs. It has room for all of the model's, and the names are the model's own.
struct Side {
  const char** names;
  Value** values;
  bool* are_ours;  // Made by a run, and so made anew by the next.
  size_t count;
};

struct Binding {
  SharedSession* session;
  Side inputs, outputs;
};

Status* CreateIoBinding(SharedSession* session, Binding** out) {
  const Session& first = session->first;
  const size_t inputs = first.inputs().size() + first.overridable().size(),
               all = inputs + first.outputs().size();
  auto* binding =
      static_cast<Binding*>(std::calloc(1, sizeof(Binding) + all * (2 * sizeof(void*) + sizeof(bool))));
  if (binding == nullptr) return out_of_memory();
  auto* names = reinterpret_cast<const char**>(binding + 1);
  auto* values = reinterpret_cast<Value**>(binding + 1) + all;
  auto* flags = reinterpret_cast<bool*>(values + all);
  *binding = {session, {names, values, flags}, {names + inputs, values + inputs, flags + inputs}};
  return answer(out, binding);
}

template <Side Binding::*kSide>
void ClearBound(Binding* binding) {
  for (Side& side = binding->*kSide; side.count > 0;)
    ReleaseValue(std::exchange(side.values[--side.count], nullptr));
}

void ReleaseIoBinding(Binding* binding) {
  if (binding == nullptr) return;
  ClearBound<&Binding::inputs>(binding);
  ClearBound<&Binding::outputs>(binding);
  std::free(binding);
}

Status* bind(Side& side, std::span<const opkiln_tensor> declared, const char* name, const Value* value) {
  for (const opkiln_tensor& known : declared) {
    if (std::strcmp(known.name, name) != 0) continue;
    size_t at = 0;
    while (at < side.count && side.names[at] != known.name) ++at;
    side.count += at == side.count ? 1 : 0;
    side.names[at] = known.name;
    side.are_ours[at] = value == nullptr;
    ReleaseValue(std::exchange(side.values[at], value != nullptr ? retain(value) : nullptr));
    return nullptr;
  }
  return complain(Code::kInvalidArgument, "the model has no '%s' to bind", name);
}

Status* BindInput(Binding* binding, const char* name, const Value* value) {
  return bind(binding->inputs, binding->session->first.feedable(), name, value);
}

Status* BindOutput(Binding* binding, const char* name, const Value* value) {
  return bind(binding->outputs, binding->session->first.outputs(), name, value);
}

Status* BindOutputToDevice(Binding* binding, const char* name, const MemoryInfo*) {
  return BindOutput(binding, name, nullptr);
}

Status* RunWithBinding(SharedSession* session, const Options* options, const Binding* binding) {
  const auto& [owner, inputs, outputs] = *binding;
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
