#include "runtime/memory.h"

#include <utility>

#include "base/privileged.h"
#include "runtime/recorder.h"
#include "runtime/steps.h"

namespace opkiln {
namespace {

size_t bytes_for(int64_t count, size_t element_size) {
  return Shape{count, static_cast<int64_t>(element_size)}.count();
}

}  // namespace

Arena& Memory::arena() const { return recorder_.arena(); }

Arena& Memory::session_arena() const { return recorder_.environment().arena; }

const void* Memory::keep_bytes(const void* data, size_t bytes) { return recorder_.keep(data, bytes); }

Handle<void> Memory::temporary(int64_t count, size_t element_size) {
  const Handle<void> data = recorder_.allocate(bytes_for(count, element_size));
  recorder_.plan().add_access(recorder_.task, data, Access::kWrite);
  return data;
}

void* Memory::kept(const KeptName& name, size_t bytes, bool& is_new) {
  if (void* data = recorder_.operation.find_kept(name, bytes)) return data;
  is_new = true;
  return recorder_.operation.kept.push(session_arena(), {name, bytes, session_arena().allocate(bytes, 1)})
      .data;
}

const void* Memory::once(const KeptName& name, FunctionRef<const void*(Step, Arena&)> make) {
  bool is_new = false;
  const void*& made = *static_cast<const void**>(kept(name, sizeof(void*), is_new));
  if (made == nullptr) made = make(Privileged::step(), session_arena());
  return made;
}

void Memory::fill(Constancy from, Handle<void> data, size_t cleared, Derivation compute, const void* state) {
  Steps(recorder_).run_on_change(
      from, [=](Step step) { compute(state, step, std::memset(step.open(data), 0, cleared)); });
}

Handle<void> Memory::derive(Constancy from, int64_t count, size_t element_size, Derivation compute,
                            const void* state) {
  // What is made anew in each run, or for a node that runs once, is needed only while the node's steps run.
  const size_t bytes = bytes_for(count, element_size);
  const bool lasts = from != Constancy::kVariable && recorder_.constancy != Constancy::kWeight;
  const Handle<void> data = lasts ? arena().allocate_uninitialized(bytes, 1) : temporary(count, element_size);
  fill(from, data, bytes, compute, state);
  return data;
}

Handle<void> Memory::pack(Constancy from, const KeptName& name, int64_t count, size_t element_size,
                          Derivation compute, const void* state, size_t state_bytes) {
  if (recorder_.constancy == Constancy::kWeight || from != Constancy::kWeight) {
    recorder_.open_loans(/*lasts=*/recorder_.constancy != Constancy::kWeight);
    return derive(from, count, element_size, compute, keep_bytes(state, state_bytes));
  }
  const size_t bytes = bytes_for(count, element_size);
  if constexpr (kChecked) Audit::check_packing(recorder_, name, bytes);
  if (void* known = recorder_.operation.find_kept(name, bytes)) return known;
  recorder_.task.has_packed = true;
  Weights::Packed& shared = recorder_.environment().lock_weights().packed(recorder_.signature(), name, bytes);
  if (!shared.is_ready) {
    recorder_.open_loans(/*lasts=*/false);
    fill(from, shared.data, std::exchange(shared.is_begun, true) ? bytes : 0, compute, state);
    shared.is_ready = true;
  }
  return recorder_.operation.kept.push(session_arena(), {name, bytes, shared.data}).data;
}

}  // namespace opkiln
