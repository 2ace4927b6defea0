// Tiles in which one pixel dwarfs the rest, as where a depth map says "no reading" with 65,535 or -inf.
//
// A pixel's energy is the sum of the squares of its channels. A tile has an outlier if the energy of some
// pixel is not finite, or is over kMostContrast times the greatest within the window of some output.
#pragma once

#include "simd/tile.h"
#include "simd/winograd.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

// A pixel 64 times the size of the others moves outputs beyond its window by under 1e-4 of their size.
inline constexpr float kMostContrast = 64 * 64;

// A quick test that most tiles without an outlier pass, made while they are transformed.
class Evenness {
 public:
  // An implicit constructor would lack Highway's target attributes, which GCC needs on Arm.
  HWY_INLINE Evenness()
      : whole_{Zero(Floats()), Zero(Floats())},
        pixels_{Zero(Floats()), Zero(Floats()), Zero(Floats()), Zero(Floats())} {}

  // Together these must have at least half of the energy of the tile's largest pixel.
  HWY_INLINE void add_to_whole(FloatVector a, FloatVector b) {
    whole_[0] = MulAdd(a, a, whole_[0]);
    whole_[1] = MulAdd(b, b, whole_[1]);
  }

  // Every window must hold one of four pixels.
  HWY_INLINE void add_to_pixel(int which, FloatVector x) { pixels_[which] = MulAdd(x, x, pixels_[which]); }

  HWY_INLINE bool holds() const {
    FloatVector margins[4];
    OPKILN_UNROLL
    for (int i = 0; i < 4; ++i)
      margins[i] = MulSub(pixels_[i], Set(Floats(), kMostContrast / 2), Add(whole_[0], whole_[1]));
    const hn::Full128<float> quad;
    return AllTrue(quad, Ge(totals_of(margins), Zero(quad)));
  }

 private:
  FloatVector whole_[2], pixels_[4];
};

// `zeros` is a pixel of them.
bool has_outlier(const Winograd& job, Winograd::Corner corner, const float* zeros);

// Stores the tile's outputs as sums over their own windows, with taps recovered from the packed weights.
void convolve_directly(const Winograd& job, Winograd::Corner corner, const float* zeros);

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
