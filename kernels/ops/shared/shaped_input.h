#pragma once

#include "runtime/context.h"

namespace opkiln {

void require_shape(const Tensor& input, int index, const Shape& shape);

// An input of exactly this shape.
const Tensor& shaped_input(Context& context, int index, ElementType type, const Shape& shape);

// The elements of such an input, of type float; null if it is absent.
Source<float> optional_floats(Context& context, int index, const Shape& shape);

}  // namespace opkiln
