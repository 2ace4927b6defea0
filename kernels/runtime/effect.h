#pragma once

#include "runtime/tensor.h"
#include "simd/curve.h"

namespace opkiln {

// What a node does to each element of one input, said so that the task which makes that input can do it as it
// stores. Tensors broadcast to the input, and are null where there is none.
struct Effect {
  enum class Kind : uint8_t {
    kOther,     // Nothing that can be said here.
    kAffine,    // x × factors + terms
    kLeak,      // What is negative is multiplied by `factors`, or without them by `slope`.
    kClamp,     // To the range from `low` to `high`.
    kToFloat,   // The same number, as a float.
    kCurve,     // What `curve` does.
    kQuantize,  // To the byte of the output's type that is nearest to x × `slope` + `zero_point`.
  };

  Kind kind = Kind::kOther;
  const Tensor* factors = nullptr;
  const Tensor* terms = nullptr;
  float slope = 0, low = 0, high = 0;
  int zero_point = 0;
  simd::Curve curve = {};
};

}  // namespace opkiln
