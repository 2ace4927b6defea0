// The activation functions of recurrent cells.
//
// Rows are as short as four floats here, so loops run in whole blocks and have no scalar tail. Every row that
// they touch is followed by slack, and what they compute there is never used.
#pragma once

#include <cstdint>
#include <span>

#include "model/attributes.h"

namespace opkiln {

inline constexpr int kGateBlock = 8;

constexpr int64_t in_whole_blocks(int64_t count) { return (count + kGateBlock - 1) & -int64_t{kGateBlock}; }

// As `vectorized`, for in_whole_blocks(count) elements.
template <class Body>
[[gnu::always_inline]] inline void for_whole_blocks(int64_t count, const Body& body) {
  for (int64_t i = 0; i < count; i += kGateBlock) {
#pragma omp simd
    for (int lane = 0; lane < kGateBlock; ++lane) body(i + lane);
  }
}

struct Gate {
  // Those from kLeakyRelu on take an alpha, and those from kAffine on a beta too.
  enum class Curve : uint8_t {
    kSigmoid,
    kTanh,
    kRelu,
    kSoftsign,
    kSoftplus,
    kLeakyRelu,
    kThresholdedRelu,
    kElu,
    kAffine,
    kScaledTanh,
    kHardSigmoid,
  };

  Curve curve;
  float alpha, beta;
  float clip;  // Bounds the argument's size.

  // Reads and writes whole blocks. `to` may be `from`.
  void operator()(float* to, const float* from, int64_t count) const;
};

// Sets the gates of all directions from a node's attributes. `defaults` are the curves of one direction.
void read_gates(const model::Attributes& attributes, std::span<const Gate::Curve> defaults,
                std::span<Gate> gates);

}  // namespace opkiln
