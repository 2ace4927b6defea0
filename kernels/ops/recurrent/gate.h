// The activation functions of recurrent cells.
//
// Rows are as short as four floats here, so loops run in whole blocks and have no scalar tail. Every row that
// they touch is followed by slack, and what they compute there is never used.
#pragma once

#include <strings.h>

#include <cstdint>
#include <span>

#include "base/failure.h"
#include "base/word_list.h"
#include "selection/verdict.h"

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

// Exporters differ in their use of capitals, and ONNX Runtime takes any.
inline Gate::Curve curve_named(const char* name) {
  constexpr const char* kNames =
      "Sigmoid\0Tanh\0Relu\0Softsign\0Softplus\0LeakyRelu\0ThresholdedRelu\0Elu\0Affine\0"
      "ScaledTanh\0HardSigmoid";
  for (int i = 0; i <= static_cast<int>(Gate::Curve::kHardSigmoid); ++i) {
    if (strcasecmp(name, nth_word(kNames, i)) == 0) return static_cast<Gate::Curve>(i);
  }
  fail("the activation '%.80s'", name);
}

inline constexpr const char* kRecurrentAttributes =
    "activation_alpha:floats activation_beta:floats activations:strings clip:float "
    "direction:forward|reverse|bidirectional hidden_size:int layout:flag";

inline constexpr int kLengths = 4, kPeepholes = 7;

// Whether a node has options that few cells have. `has_input` takes an index.
inline bool is_rare(const model::Attributes& attributes, const auto& has_input) {
  return attributes.has("activations") || attributes.has("clip") || attributes.flag("layout") ||
         attributes.flag("input_forget") || has_input(kLengths) || has_input(kPeepholes);
}

inline ExtraSet rare_cells(const Verdict& verdict) {
  const auto has_input = [&](int index) { return verdict.has_input(index); };
  return is_rare(verdict.attributes, has_input) ? Extra::kRareCells : ExtraSet();
}

inline void check_activations(Verdict& verdict) {
  if (!built_with(Extra::kRareCells)) return;
  for (const std::string_view name : verdict.attributes.list<std::string_view>("activations"))
    curve_named(name.data());
}

// Sets the gates of all directions from a node's attributes. `defaults` are the curves of one direction.
void read_gates(const model::Attributes& attributes, std::span<const Gate::Curve> defaults,
                std::span<Gate> gates);

}  // namespace opkiln
