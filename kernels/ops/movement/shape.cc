// Shape and Size. Their outputs are constants of the plan, so arithmetic on them costs nothing in a replay.
#include <algorithm>

#include "ops/kernel.h"
#include "ops/movement/views.h"

namespace opkiln {
namespace {

constexpr Declaration kShape{
    .id = "Shape", .signature = "data -> shape:int64", .attributes = {"end:int start:int"}};
constexpr Declaration kSize{.id = "Size", .signature = "data -> size:int64"};

int clamped_axis(int64_t axis, int rank) {
  return static_cast<int>(std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
}

void shape(Context& context) {
  const Shape& sizes = context.inputs.tensor(0).shape;
  const int start = clamped_axis(context.attributes.get<int64_t>("start", 0), sizes.rank());
  const int end =
      std::max(start, clamped_axis(context.attributes.get<int64_t>("end", kMaxRank), sizes.rank()));
  output_constant(context, kInt64, {end - start}, sizes.begin() + start);
}

void size(Context& context) {
  const int64_t count = context.inputs.tensor(0).count();
  output_constant(context, kInt64, {}, &count);
}

}  // namespace

OPKILN_KERNEL(Shape, shape);
OPKILN_KERNEL(Size, size);

}  // namespace opkiln
