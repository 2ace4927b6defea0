#include "passes/place_buffers.h"

#include <bit>

#include "runtime/audit.h"
#include "runtime/program.h"

namespace opkiln {
namespace {

// Large sizes are rounded up, so that an output which grows from run to run seldom needs new pages.
void allocate_result(const void* state, Step /*step*/) {
  auto& buffer = *static_cast<Buffer*>(const_cast<void*>(state));
  const size_t unit = buffer.bytes >= os::kLargestPage ? std::bit_floor(buffer.bytes) / 8 : 1;
  const Environment& environment = static_cast<const Plan*>(buffer.owner)->program.environment();
  buffer.address = buffer.donor != nullptr ? buffer.donor->address : environment.callers_memory(buffer);
  if (buffer.address != nullptr) return;
  Arena& results = *environment.results;
  buffer.address =
      static_cast<char*>(results.allocate_uninitialized((buffer.bytes + unit - 1) & ~(unit - 1), 1));
}

}  // namespace

void place_buffers(Plan& plan) {
  for (Task* task : plan.stretch()) {
    for (const Access* access = task->accesses; access != nullptr; access = access->next_in_task) {
      Buffer& buffer = *access->buffer;
      if (buffer.is_placed) continue;
      buffer.is_placed = true;
      if constexpr (kChecked) Audit::poison(plan, *task, buffer);
      if (buffer.home == Buffer::Home::kResults) {
        plan.prepend(*task, allocate_result, &buffer);
      } else {
        plan.workspace.place(buffer);
      }
    }
    for (const Access* access = task->accesses; access != nullptr; access = access->next_in_task) {
      if (access == access->buffer->last && plan.ends_here(*access->buffer))
        plan.workspace.vacate(*access->buffer);
    }
  }
}

}  // namespace opkiln
