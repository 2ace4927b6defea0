// Loops over one row of floats, for products too thin to repay packing.
#pragma once

#include <cstdint>

namespace opkiln {

float sum_of_row(const float* row, int64_t count);
float dot_product(const float* a, const float* b, int64_t count);

// to += factor × from
void add_multiple(float* to, float factor, const float* from, int64_t count);

// row *= factor
void scale_row(float* row, float factor, int64_t count);

// The softmax of a row and one further element, `sink`, in place. A row all of -infinity gives zeros, and
// false.
bool softmax_with_sink(float* row, int64_t count, float sink);

}  // namespace opkiln
