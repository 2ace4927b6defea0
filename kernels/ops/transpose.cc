#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kTranspose{.id = "Transpose", .arguments = {input(0, kStorable)}};

// A transposition into or out of channels-last, or of axes of size 1, moves nothing.
void transpose(Context& context) {
  Tensor x = context.input_as_it_lies(0);
  Shape order = context.list<int64_t>("perm");
  if (!context.has("perm")) {
    for (int axis = 0; axis < x.rank(); ++axis) order.insert(0, axis);
  }
  require(order.rank() == x.rank() && axis_set(order, x.rank()).size() == x.rank(),
          "perm is not a permutation");
  for (int axis = 0; axis < x.rank(); ++axis) order[axis] = x.shape.axis(order[axis]);

  const View transposed = x.view().permuted(order);
  for (const Layout layout : {Layout::kPlain, Layout::kChannelsLast}) {
    if (!transposed.lies(layout)) continue;
    x.shape = transposed.shape;
    x.layout = layout;
    return context.forward(0, x);
  }
  context.copy(context.output(0, x.type, transposed.shape).view(), transposed);
}

}  // namespace

OPKILN_KERNEL(Transpose, transpose);

}  // namespace opkiln
