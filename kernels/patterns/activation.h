// What the patterns of activations share.
#pragma once

#include "ops/elementwise/elementwise.h"
#include "ops/shared/curves.h"
#include "patterns/match.h"

namespace opkiln {

// Sets output 0 to a function of each float of input 0.
template <class Function>
void activate(Context& context, const Function& function) {
  const ElementType type = context.inputs.tensor(0).type;
  require(stored_as(type) == kFloat, "the inputs differ in type");
  map_elements<float>(context, type, function, 2 * kCurveCost);
}

// Finds x × 0.5 × (1 + y), in any order. `is_curve(match, y, x)` says whether y is the right function of x.
void replace_gelu(const Match& match, bool (*is_curve)(Match&, ValueId y, ValueId x),
                  void (*kernel)(Context&));

}  // namespace opkiln
