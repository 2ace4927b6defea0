#pragma once

#include <algorithm>

#include "runtime/context.h"

namespace opkiln {

using Texts = List<std::string_view>;

// Calls `cut(text, pieces)` to add the pieces of each string of input 0. Output 0 gets them along a further
// axis, with `padding` after the shorter rows. Returns the count of each row.
template <class Cut>
std::span<const int64_t> output_pieces(Context& context, Step step, std::string_view padding,
                                       const Cut& cut) {
  const Tensor& x = context.inputs.plain(0, kString);
  const std::span<int64_t> counts = context.memory.arena().array<int64_t>(x.count());
  Texts pieces;
  int64_t width = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const int64_t before = std::ssize(pieces);
    cut(step.open(x.as<std::string_view>())[i], pieces);
    counts[i] = std::ssize(pieces) - before;
    width = std::max(width, counts[i]);
  }
  Shape shape = x.shape;
  shape.push(width);
  std::string_view* to = step.open(context.outputs.make(0, kString, shape).as<std::string_view>());
  const std::string_view* from = pieces.data();
  for (const int64_t count : counts) {
    for (int64_t i = 0; i < width; ++i) *to++ = i < count ? *from++ : padding;
  }
  return counts;
}

// As substr(), which could throw.
inline std::string_view part_of(std::string_view text, size_t first, size_t last) {
  return {text.data() + first, last - first};
}

}  // namespace opkiln
