// Concat and Split.
#include <algorithm>

#include "ops/kernel.h"
#include "ops/movement/views.h"

namespace opkiln {
namespace {

constexpr TypeArgument kData = any_input(0, kStorable).always(kIndexes);

FeatureSet hint_for_cache(const Verdict& verdict) {
  return verdict.input(0).is_model_input ? Feature::kCache : FeatureSet();
}

constexpr Declaration kConcat{.id = "Concat",
                              .since = 4,
                              .signature = "first others*:0 -> result",
                              .attributes = {"axis!:int"},
                              .arguments = {kData},
                              .features = Feature::kCache,
                              .hints = hint_for_cache};

void count_parts(Verdict& verdict) {
  const int64_t count = std::ssize(verdict.node.outputs);
  require(count > 0 && verdict.attributes.get<int64_t>("num_outputs", count) == count,
          "a num_outputs that is not the number of outputs");
}

constexpr Declaration kSplit{.id = "Split",
                             .since = 2,
                             .signature = "input split? -> outputs*",
                             .attributes = {"axis:int num_outputs:int split:ints"},
                             .arguments = {kData},
                             .classify = count_parts};

void concat(Context& context) {
  const std::span<Tensor> parts = context.memory.arena().array<Tensor>(context.inputs.count());
  for (int i = 0; i < context.inputs.count(); ++i) parts[i] = context.inputs.tensor(i);
  concatenate(context, parts, context.attributes.required<int64_t>("axis"));
}

// From opset 18 on the last parts may be smaller.
std::span<const int64_t> equal_parts(Context& context, int64_t total) {
  const int count = context.outputs.count();
  require(context.attributes.has("num_outputs") || total % count == 0, "the axis cannot be split evenly");
  const std::span<int64_t> sizes = context.memory.arena().array<int64_t>(count);
  const int64_t each = (total + count - 1) / count;
  for (int64_t& size : sizes) {
    size = std::min(each, total);
    total -= size;
  }
  return sizes;
}

void split(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", 0));
  std::span<const int64_t> sizes = context.parameters.integers("split", 1);
  if (sizes.empty()) sizes = equal_parts(context, x.shape[axis]);
  require(std::ssize(sizes) == context.outputs.count(), "split needs one size for each output");
  check_split(sizes, x.shape[axis]);
  int64_t start = 0;
  for (int i = 0; i < context.outputs.count(); start += sizes[i++]) {
    output_view(context, i, x, x.view().slice(axis, start, sizes[i]), x.layout);
  }
}

}  // namespace

OPKILN_KERNEL(Concat, concat);
OPKILN_KERNEL(Split, split);

}  // namespace opkiln
