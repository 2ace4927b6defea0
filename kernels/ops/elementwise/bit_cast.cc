// BitCast. The narrow floats are held as float, so their NaNs do not keep their payloads.
#include "ops/kernel.h"
#include "types/raw.h"

namespace opkiln {
namespace {

constexpr Declaration kBitCast{
    .id = "BitCast",
    .since = 26,
    .signature = "input -> output:to",
    .attributes = {"to!:int"},
    .arguments = {any_input(0, kStorable - kString), output(0, kStorable - kString).shared(Sharing::kAll)}};

void bit_cast(Context& context) {
  Tensor x = context.inputs.tensor(0);
  const ElementType to = element_type(context.attributes.required<int64_t>("to"));
  if (serialized_bits(to) != serialized_bits(x.type))
    fail("%s and %s differ in width", name_of(x.type), name_of(to));
  if (stored_as(x.type) == x.type && stored_as(to) == to && to != kBool) {
    x.type = to;
    return context.outputs.forward(0, x);
  }
  const Handle<char> raw = context.memory.temporary<char>(static_cast<int64_t>(raw_bytes(to, x.count())));
  context.steps.run([=, y = context.outputs.make(0, to, x.shape, x.layout).data](Step step) {
    narrow(x.type, step.open(x.data), x.count(), step.open(raw));
    widen(to, step.open(raw), x.count(), step.open(y));
  });
}

}  // namespace

OPKILN_KERNEL(BitCast, bit_cast);

}  // namespace opkiln
