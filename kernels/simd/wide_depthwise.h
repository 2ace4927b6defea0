#pragma once

#include "simd/depthwise.h"

namespace opkiln::simd {

// As convolve(), and quicker for a kernel that is five taps wide or more.
void convolve_wide(Step step, const Depthwise& depthwise);

}  // namespace opkiln::simd
