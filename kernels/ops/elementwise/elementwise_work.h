#pragma once

#include "runtime/context.h"

namespace opkiln {

// A Sweep that sets each element of a dense result from those of the other operands in the same place.
struct ElementwiseWork : Description {
  static constexpr Kinds kKinds = Kind::kElementwise;

  std::span<const View> operands;
  PlaneFunction function;
  const void* parameters;
  int cost;
};

// The arguments are as for a Sweep, and for Steps::sweep.
void describe_elementwise(Context& context, std::span<const View> operands, PlaneFunction function,
                          const void* parameters = nullptr, int cost = 1);

}  // namespace opkiln
