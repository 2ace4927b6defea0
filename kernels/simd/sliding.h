// Depthwise kernels of 3 x 3 and 5 x 5 that slide along the lines with one vector of channels at a time.
#pragma once

#include "simd/depthwise.h"
#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

// Narrower vectors would come back to each cache line after a whole pass, when it may be gone.
inline constexpr bool kSlides = kLanes == 16 && built_with(Extra::kFastPaths);

HWY_INLINE bool can_slide(const Depthwise& job) {
  return kSlides && job.height.kernel == job.width.kernel &&
         (job.width.kernel == 3 || job.width.kernel == 5) && job.width.dilation == 1 && job.width.stride <= 2;
}

// Makes lines of the result from `first` on, without the curve, and returns how many: from 1 to `most`.
int slide_along(const Depthwise& job, int64_t first, int64_t most);

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
