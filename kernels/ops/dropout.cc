// Dropout as it is in inference, where it drops nothing.
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kDropout{
    .id = "Dropout", .since = 7, .arguments = {input(0, kFloats).since(22, kFloat8s)}};

void dropout(Context& context) {
  const bool training = context.has_input(2) && context.read_integer(2) != 0;
  require(!training || (context.has_input(1) && context.read_number(1) == 0),
          "training mode is not supported");
  const Tensor& x = context.input_as_it_lies(0);
  context.forward(0, x);
  if (!context.has_output(1)) return;

  // The mask had the data's type until opset 10.
  context.ignore_contents();
  const View mask = context.output(1, context.version() >= 10 ? kBool : x.type, x.shape).view();
  if (context.version() >= 10) return context.fill(mask, &context.keep(true));
  if (x.type == kDouble) return context.fill(mask, &context.keep(1.0));
  context.fill(mask, &context.keep(1.0F));
}

}  // namespace

OPKILN_KERNEL(Dropout, dropout);

}  // namespace opkiln
