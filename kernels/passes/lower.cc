#include "passes/lower.h"

namespace opkiln {

void lower(Plan& plan) {
  for (Task* task : plan.stretch()) {
    if (const Description* work = task->description)
      plan.lower(*task, [&](Context& context) { work->lower(context, *work); });
  }
}

}  // namespace opkiln
