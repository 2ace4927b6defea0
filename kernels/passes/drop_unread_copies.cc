// A copy that nothing reads is not made.
#include "passes/pass.h"

namespace opkiln {
namespace {

void drop_all(Plan& plan) {
  for (Task* task : plan.stretch()) {
    const auto* copies = task->as<Copies>();
    if (copies == nullptr || copies->parts.empty()) continue;
    const Buffer* target = plan.buffer_of(copies->parts[0].to.data);
    if (target != nullptr && target->last->task == task && plan.ends_here(*target)) plan.remove(*task);
  }
}

}  // namespace

OPKILN_PASS(drop_unread_copies, "slices in place", "speed Split|Slice", drop_all)

}  // namespace opkiln
