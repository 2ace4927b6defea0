#include "runtime/memory.h"

#include "base/untraced.h"
#include "runtime/node_trace.h"
#include "runtime/steps.h"

namespace opkiln {
namespace {

Tensor bytes_for(int64_t count, size_t element_size) {
  return {.type = kUint8, .shape = {count, static_cast<int64_t>(element_size)}};
}

}  // namespace

Arena& Memory::arena() const { return trace_.arena(); }

Arena& Memory::session_arena() const { return trace_.environment().arena; }

const void* Memory::keep_bytes(const void* data, size_t bytes) { return trace_.keep(data, bytes); }

Handle<void> Memory::temporary(int64_t count, size_t element_size) {
  Tensor bytes = bytes_for(count, element_size);
  trace_.allocate(bytes, trace_.position);
  return bytes.data;
}

void* Memory::kept(const KeptName& name, size_t bytes, bool& is_new) {
  if (void* data = trace_.operation.find_kept(name, bytes)) return data;
  is_new = true;
  return trace_.operation.kept.push(session_arena(), {name, bytes, session_arena().allocate(bytes, 1)}).data;
}

const void* Memory::once(const KeptName& name, FunctionRef<const void*(Step, Arena&)> make) {
  bool is_new = false;
  const void*& made = *static_cast<const void**>(kept(name, sizeof(void*), is_new));
  if (made == nullptr) made = make(Untraced::step(), session_arena());
  return made;
}

const void* Memory::derive(Constancy from, const KeptName& name, int64_t count, size_t element_size,
                           Derivation compute, const void* state) {
  const size_t bytes = bytes_for(count, element_size).bytes();
  if constexpr (kChecked) trace_.audit().derive(trace_, from, name, bytes);
  bool is_new = from != Constancy::kWeight;
  void* data = is_new ? arena().allocate(bytes, 1) : kept(name, bytes, is_new);
  if (is_new) Steps(trace_).run_on_change(from, [=](Step step) { compute(state, step, data); });
  return data;
}

}  // namespace opkiln
