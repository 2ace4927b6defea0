#include "passes/followers.h"

#include "runtime/program.h"

namespace opkiln {
namespace {

bool fuse_next(Plan& plan, Task& task, OutputStage& stage, AddEffect add) {
  const Tensor& between = *stage.result;
  const Access* read = plan.only_read(between);
  if (read == nullptr || read->task->as<Copies>() != nullptr) return false;
  Task& follower = *read->task;
  const Operation& operation = *follower.operation;
  if (operation.kernel->effect == nullptr || operation.outputs.size() != 1) return false;
  const Tensor& result = plan.program.environment().slots[operation.outputs[0]].tensor;
  if (!stage.lies_as_result(*read->tensor) || !stage.lies_as_result(result)) return false;

  Effect effect;
  bool is_added = false;
  plan.record(follower, [&](Context& context) { effect = operation.kernel->effect(context, read->input); });
  plan.record(task, [&](Context& context) { is_added = add(context, stage, effect); });
  if (!is_added) return false;
  follower.steps = nullptr;
  plan.merge(task, follower, between);
  stage.store_in(result);
  return true;
}

}  // namespace

// From the back, so that of two products which meet in a sum the later takes it, and need not wait.
void fuse_followers(Plan& plan, AddEffect add) {
  for (size_t i = plan.stretch().size(); i-- > 0;) {
    Task* task = plan.stretch()[i];
    auto* work = task != nullptr ? task->as<ProductWork>() : nullptr;
    while (work != nullptr && fuse_next(plan, *task, work->stage, add)) {
    }
  }
}

}  // namespace opkiln
