// Concat and Split.
#include <algorithm>

#include "ops/common/views.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kData = input(0, kStorable).always(kIndexes);

constexpr Declaration kConcat{.id = "Concat", .since = 4, .arguments = {kData}};
constexpr Declaration kSplit{.id = "Split", .since = 2, .arguments = {kData}};

void concat(Context& context) {
  const std::span<Tensor> parts = context.arena().array<Tensor>(context.input_count());
  for (int i = 0; i < context.input_count(); ++i) parts[i] = context.input_as_it_lies(i);
  concatenate(context, parts, context.required<int64_t>("axis"));
}

// From opset 18 on the last parts may be smaller.
std::span<const int64_t> equal_parts(Context& context, int64_t total) {
  const int count = context.output_count();
  require(count > 0 && context.get<int64_t>("num_outputs", count) == count,
          "num_outputs is not the number of outputs");
  require(context.has("num_outputs") || total % count == 0, "the axis cannot be split evenly");
  const std::span<int64_t> sizes = context.arena().array<int64_t>(count);
  const int64_t each = (total + count - 1) / count;
  for (int64_t& size : sizes) {
    size = std::min(each, total);
    total -= size;
  }
  return sizes;
}

void split(Context& context) {
  const Tensor& x = context.input_as_it_lies(0);
  const int axis = x.shape.axis(context.get<int64_t>("axis", 0));
  std::span<const int64_t> sizes = context.integers("split", 1);
  if (sizes.empty()) sizes = equal_parts(context, x.shape[axis]);
  require(std::ssize(sizes) == context.output_count(), "split needs one size for each output");
  check_split(sizes, x.shape[axis]);
  int64_t start = 0;
  for (int i = 0; i < context.output_count(); start += sizes[i++]) {
    output_view(context, i, x, x.view().slice(axis, start, sizes[i]), x.layout);
  }
}

}  // namespace

OPKILN_KERNEL(Concat, concat);
OPKILN_KERNEL(Split, split);

}  // namespace opkiln
