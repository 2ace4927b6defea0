// Convolutions whose groups are so narrow that one vector holds the filters of several. Each lane picks the
// channels of its own group, so no zeros are multiplied, and a NaN stays within its group.
#pragma once

#include "simd/gemm.h"

namespace opkiln::simd {

// Of one group.
struct GroupSize {
  int64_t channels, filters;
};

bool is_narrow(GroupSize group);

// The product has the columns of all groups, and a run for each tap. Its B is not packed, but a row of all
// filters for each tap and each channel of a group, and then lanes() floats of slack. The residual must not
// be the result.
void multiply_narrow_groups(Step step, const Product& product, GroupSize group);

}  // namespace opkiln::simd
