#include "ops/common/views.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kTranspose{.id = "Transpose", .arguments = {input(0, kStorable)}};

// A transposition into or out of channels-last, or of axes of size 1, moves nothing.
void transpose(Context& context) {
  const Tensor& x = context.input_as_it_lies(0);
  Shape order = context.list<int64_t>("perm");
  if (!context.has("perm")) {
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
