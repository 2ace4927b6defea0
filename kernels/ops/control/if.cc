#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kIf{
    .id = "If", .signature = "cond -> outputs*:any", .attributes = {"else_branch!:graph then_branch!:graph"}};

// The chosen branch has run by now, inline (runtime/program_layout.cc). This hands its outputs on.
void join_branches(Context& context) {
  const int first = context.parameters.integer(0) != 0 ? 1 : 1 + context.outputs.count();
  for (int i = 0; i < context.outputs.count(); ++i)
    context.outputs.forward(i, context.inputs.value(first + i));
}

}  // namespace

OPKILN_KERNEL(If, join_branches);

}  // namespace opkiln
