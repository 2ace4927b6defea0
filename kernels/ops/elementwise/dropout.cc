// Dropout as it is in inference, where it drops nothing.
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kDropout{
    .id = "Dropout", .since = 7, .arguments = {input(0, kFloats).since(22, kFloat8s)}};

void dropout(Context& context) {
  const bool training = context.inputs.has(2) && context.parameters.integer(2) != 0;
  require(!training || (context.inputs.has(1) && context.parameters.number(1) == 0),
          "training mode is not supported");
  const Tensor& x = context.inputs.tensor(0);
  context.outputs.forward(0, x);
  if (!context.outputs.has(1)) return;

  // The mask had the data's type until opset 10.
  context.outputs.ignore_contents();
  const View mask = context.outputs.make(1, context.version >= 10 ? kBool : x.type, x.shape).view();
  if (context.version >= 10) return context.steps.fill(mask, &context.memory.keep(true));
  if (x.type == kDouble) return context.steps.fill(mask, &context.memory.keep(1.0));
  context.steps.fill(mask, &context.memory.keep(1.0F));
}

}  // namespace

OPKILN_KERNEL(Dropout, dropout);

}  // namespace opkiln
