// Dropout as it is in inference, where it drops nothing.
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr int kRatio = 1, kTraining = 2;

void refuse_training(Verdict& verdict) {
  if (!verdict.has_input(kTraining) || verdict.is_zero(kTraining) || verdict.is_zero(kRatio)) return;
  verdict.doubt = "training mode";
  require(!verdict.is_nonzero(kTraining) || (verdict.has_input(kRatio) && !verdict.is_nonzero(kRatio)),
          verdict.doubt);
}

constexpr Declaration kDropout{.id = "Dropout",
                               .since = 7,
                               .signature = "data ratio? training_mode? -> output mask:any",
                               .attributes = {"ratio:float seed:int"},
                               .arguments = {any_input(0, kFloats).since(22, kFloat8s)},
                               .classify = refuse_training};

void dropout(Context& context) {
  const bool training = context.inputs.has(kTraining) && context.parameters.integer(kTraining) != 0;
  require(!training || (context.inputs.has(kRatio) && context.parameters.number(kRatio) == 0),
          "it was fed training mode, for which opkiln has no kernel");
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
