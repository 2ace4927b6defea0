// An elementwise task writes over an input that nothing needs afterwards.
#include "passes/pass.h"

namespace opkiln {
namespace {

// The task must read all of the donor as it writes the result: each element just before the one in its place.
bool may_overwrite(const Plan& plan, const Access& write, const Buffer& donor) {
  if (donor.home != Buffer::Home::kWorkspace || !plan.ends_here(donor) || donor.last->task != write.task)
    return false;
  const Tensor& result = *write.tensor;
  for (const Access* read = write.task->accesses; read != nullptr; read = read->next_in_task) {
    if (read->buffer != &donor) continue;
    const Tensor* input = read->tensor;
    if (read->use != Access::kRead || input == nullptr || input->bytes() != donor.bytes ||
        stored_as(input->type) != stored_as(result.type) || input->shape != result.shape ||
        !input->lies(result.layout) || (write.input != Access::kAnyInput && write.input != read->input)) {
      return false;
    }
  }
  return true;
}

// Then the donors are computed where the caller gets the result, unless one already has a place.
void bring_donors_home(Buffer& result) {
  for (const Buffer* donor = result.donor; donor != nullptr; donor = donor->donor) {
    if (donor->is_placed) result.donor = nullptr;
  }
  for (Buffer* donor = result.donor; donor != nullptr; donor = donor->donor) {
    donor->home = result.home;
    donor->border = result.border;
  }
}

void overwrite(const Plan& plan, const Task& task) {
  const Access* write = task.accesses;
  while (write != nullptr && write->use != Access::kWriteInPlace) write = write->next_in_task;
  if (write == nullptr || write->buffer->is_placed) return;
  for (const Access* read = task.accesses; read != nullptr; read = read->next_in_task) {
    if (may_overwrite(plan, *write, *read->buffer)) write->buffer->donor = read->buffer;
  }
  if (write->buffer->home == Buffer::Home::kResults) bring_donors_home(*write->buffer);
}

void overwrite_all(Plan& plan) {
  for (const Task* task : plan.stretch()) overwrite(plan, *task);
}

}  // namespace

OPKILN_PASS(overwrite_inputs, "work in place", "speed", overwrite_all)

}  // namespace opkiln
