// Sums and products of quantised bytes. The arithmetic is ordered as ONNX Runtime's, so that ties round
// alike.
#pragma once

#include "simd/plane.h"

namespace opkiln::simd {

// a × a_ratio + (b × b_ratio + offset)
struct ByteSum {
  bool is_signed;
  float a_ratio, b_ratio, offset;
};

// (a - a_zero) × (b - b_zero) × ratio + offset
struct ByteProduct {
  bool is_signed;
  float a_zero, b_zero, ratio, offset;
};

// Plane functions whose parameters are those above. Results are rounded, and saturate.
void add_bytes(const Plane& plane);
void multiply_bytes(const Plane& plane);

}  // namespace opkiln::simd
