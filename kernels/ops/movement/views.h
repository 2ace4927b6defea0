// Outputs that are parts of their inputs, or made of them.
#pragma once

#include "runtime/context.h"

namespace opkiln {

// Sets an output to `view`, which shows elements of `source`. Nothing is copied if they lie densely in either
// layout; a copy gets `layout`.
void output_view(Context& context, int index, const Tensor& source, const View& view, Layout layout);

// Sets output 0 to elements that follow from shapes alone.
void output_constant(Context& context, ElementType type, const Shape& shape, const void* elements);

// Sets output 0 to `parts`, joined along `axis`.
void concatenate(Context& context, std::span<const Tensor> parts, int64_t axis);

// The elements at one position of `axis`, without that axis.
View drop_axis(const View& view, int axis, int64_t position);

// Input `index`, which must be a sequence.
const Tensor& sequence_input(const Context& context, int index);

// Calls `fail` unless `sizes` divide `total` into parts.
void check_split(std::span<const int64_t> sizes, int64_t total);

}  // namespace opkiln
