#include "ops/kernel.h"
#include "ops/movement/views.h"

namespace opkiln {
namespace {

constexpr Declaration kTranspose{
    .id = "Transpose", .attributes = {"perm:ints"}, .arguments = {any_input(0, kStorable)}};

// A transposition into or out of channels-last, or of axes of size 1, moves nothing.
void transpose(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  Shape order = context.attributes.list<int64_t>("perm");
  if (!context.attributes.has("perm")) {
    for (int axis = 0; axis < x.rank(); ++axis) order.insert(0, axis);
  }
  require(order.rank() == x.rank() && axis_set(order, x.rank()).size() == x.rank(),
          "perm is not a permutation");
  for (int axis = 0; axis < x.rank(); ++axis) order[axis] = x.shape.axis(order[axis]);
  output_view(context, 0, x, x.view().permuted(order), Layout::kPlain);
}

}  // namespace

OPKILN_KERNEL(Transpose, transpose);

}  // namespace opkiln
