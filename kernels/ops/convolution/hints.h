// Which pass pays for a convolution. The server asks so as to link that pass, and the pass asks again.
#pragma once

#include <algorithm>

#include "ops/convolution/convolution.h"

namespace opkiln {

inline FeatureSet hint_for_groups(int64_t groups, std::span<const int64_t> weights) {
  constexpr int64_t kHalfAVector = 8;  // Of the widest.
  const int64_t channels = weights[1], filters = groups > 0 ? weights[0] / groups : 0;
  if (channels == 1 && filters == 1 && weights.size() < 5 && groups > kHalfAVector / 2)
    return weights.back() >= 5 ? Feature::kWideDepthwise : FeatureSet();
  return channels <= kHalfAVector && filters <= kHalfAVector ? Feature::kNarrowGroups : FeatureSet();
}

// For constant weights of these dimensions.
inline FeatureSet hint_for(const model::Attributes& attributes, std::span<const int64_t> weights) {
  // From so many channels and filters on, Winograd's transforms cost less than they save.
  constexpr int64_t kLeastForSquares = 16, kLeastForLines = 64;
  if (weights.size() < 3) return {};
  if (const auto groups = attributes.get<int64_t>("group", 1); groups != 1)
    return hint_for_groups(groups, weights);
  if (weights.front() <= 8 && weights.back() >= 3) return Feature::kFewFilters;
  const auto are_ones = [&](const char* name) {
    return std::ranges::all_of(attributes.list<int64_t>(name), [](int64_t step) { return step == 1; });
  };
  if (weights.size() > 4 || !are_ones("strides")) return {};
  const int64_t narrower = std::min(weights[0], weights[1]);
  const int64_t height = weights.size() == 4 ? weights[2] : 1, width = weights.back();
  if (narrower >= kLeastForSquares && height == 3 && width == 3 && are_ones("dilations"))
    return Feature::kDense3X3;
  const int64_t taps = height == 1 ? width : width == 1 ? height : 0;
  return narrower >= kLeastForLines && taps >= 5 && taps <= 7 ? Feature::kDenseLine : FeatureSet();
}

inline FeatureSet hints_for_convolution(const Verdict& verdict) {
  const model::Tensor* weights = verdict.input(1).constant;
  const bool is_over_images = weights != nullptr ? weights->dims.size() == 4 : verdict.input(0).rank == 4;
  return (weights != nullptr ? hint_for(verdict.attributes, weights->dims) : FeatureSet()) |
         (is_over_images ? Feature::kStrips : FeatureSet());
}

}  // namespace opkiln
