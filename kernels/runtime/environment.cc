#include "runtime/environment.h"

#include "include/opkiln.h"
#include "os/os.h"
#include "runtime/program.h"

namespace opkiln {

Weights& Environment::lock_weights() {
  if (!has_lock) os::lock(weights->mutex);
  has_lock = true;
  return *weights;
}

void Environment::unlock_weights() {
  if (has_lock) os::unlock(weights->mutex);
  has_lock = false;
}

void Environment::assign(Slot& slot, Weight& weight) {
  slot.tensor = weight.tensor;
  slot.weight = weight.is_large ? &weight : nullptr;
  slot.is_pinned = false;
  if (weight.is_large) slot.tensor.data = nullptr;
}

void Environment::pin(Slot& slot) {
  if (slot.weight == nullptr || slot.is_pinned) return;
  slot.tensor.data = const_cast<void*>(lock_weights().elements(*slot.weight, false));
  slot.is_pinned = true;
  slot.weight->is_kept = true;
}

char* Environment::callers_memory(const Buffer& result) const {
  if (offered == nullptr) return nullptr;
  const opkiln_buffer* buffer = offered;
  for (const model::ValueId* id = model->graph.outputs.data(); *id != result.border; ++id) ++buffer;
  return result.bytes <= buffer->bytes ? static_cast<char*>(buffer->data) : nullptr;
}

void Environment::trim() {
  for (Program* program : programs) {
    program->forget();
    program->plan().workspace.release();
  }
  arena.release_children();
  weights->evict();
  meter.has_refused = false;
}

}  // namespace opkiln
