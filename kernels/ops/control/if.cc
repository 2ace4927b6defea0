#include "ops/kernel.h"

namespace opkiln {
namespace {

void refuse_unequal_branches(Verdict& verdict) {
  for (const model::Attribute& branch : verdict.node.attributes) {
    require(branch.graph == nullptr || branch.graph->outputs.size() == verdict.node.outputs.size(),
            "a branch with another number of outputs");
  }
}

constexpr Declaration kIf{.id = "If",
                          .signature = "cond -> outputs*:any",
                          .attributes = {"else_branch!:graph then_branch!:graph"},
                          .classify = refuse_unequal_branches};

// The chosen branch has been planned by now, inline (runtime/program_layout.cc). This hands its outputs on.
void join_branches(Context& context) {
  const int first = context.node.detail<bool>() ? 1 : 1 + context.outputs.count();
  for (int i = 0; i < context.outputs.count(); ++i)
    context.outputs.forward(i, context.inputs.value(first + i));
}

}  // namespace

OPKILN_KERNEL(If, join_branches);

}  // namespace opkiln
