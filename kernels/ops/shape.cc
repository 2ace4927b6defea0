// Shape and Size. Their outputs are constants of the trace, so arithmetic on them costs nothing in a replay.
#include <algorithm>

#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kShape{.id = "Shape"};
constexpr Declaration kSize{.id = "Size"};

int clamped_axis(int64_t axis, int rank) {
  return static_cast<int>(std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
}

void shape(Context& context) {
  context.ignore_contents();
  const Shape& sizes = context.input_as_it_lies(0).shape;
  const int start = clamped_axis(context.get<int64_t>("start", 0), sizes.rank());
  const int end = std::max(start, clamped_axis(context.get<int64_t>("end", kMaxRank), sizes.rank()));
  auto* result = context.output(0, kInt64, {end - start}).as<int64_t>();
  for (int axis = start; axis < end; ++axis) result[axis - start] = sizes[axis];
}

void size(Context& context) {
  context.ignore_contents();
  *context.output(0, kInt64, {}).as<int64_t>() = context.input_as_it_lies(0).count();
}

}  // namespace

OPKILN_KERNEL(Shape, shape);
OPKILN_KERNEL(Size, size);

}  // namespace opkiln
