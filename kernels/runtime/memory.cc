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
  const auto fill = [&](void* data, size_t cleared) {
    Steps(trace_).run_on_change(from,
                                [=](Step step) { compute(state, step, std::memset(data, 0, cleared)); });
    return data;
  };
  if (from != Constancy::kWeight || trace_.constancy == Constancy::kWeight) {
    // What is made anew in each run, or for a node that runs once, is needed only while the node's steps run.
    const bool lasts = from != Constancy::kVariable && trace_.constancy != Constancy::kWeight;
    return fill(
        lasts ? arena().allocate_uninitialized(bytes, 1) : Untraced::open(temporary(count, element_size)),
        bytes);
  }
  trace_.has_packed = true;
  if (const void* known = trace_.operation.find_kept(name, bytes)) return known;
  Weights::Derived& shared = trace_.environment().lock_weights().derived(trace_.signature(), name, bytes);
  if (!shared.is_ready) fill(shared.data, 0);
  shared.is_ready = true;
  return trace_.operation.kept.push(session_arena(), {name, bytes, shared.data}).data;
}

}  // namespace opkiln
