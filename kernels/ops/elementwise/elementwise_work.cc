#include "ops/elementwise/elementwise_work.h"

namespace opkiln {

void describe_elementwise(Context& context, std::span<const View> operands, PlaneFunction function,
                          const void* parameters, int cost) {
  const auto lower = [](Context& later, const Description& self) {
    const auto& work = static_cast<const ElementwiseWork&>(self);
    later.steps.sweep(Sweep(work.operands[0].shape, work.operands, work.function, work.parameters),
                      work.cost);
  };
  context.steps.describe(ElementwiseWork{{Description::Kind::kElementwise, nullptr, lower},
                                         context.memory.arena().copy(operands),
                                         function,
                                         parameters,
                                         cost});
}

}  // namespace opkiln
