// Variants of an operator that a library can hold or lack, like types.
#pragma once

#include "base/enum_set.h"

namespace opkiln {

// Stored usage and built libraries hold these numbers: add to the end only.
enum class Feature : uint8_t {
  // Convolutions. Depthwise ones are grouped.
  kUngrouped,
  kGrouped,
  // Fused activations: Relu and Clip, or any other.
  kClampActivation,
  kCurvedActivation,
  // Resize and Upsample.
  kNearest,
  kLinear,
  kCubic,
  // A convolution with a dense 3x3 kernel of stride 1, and enough channels for Winograd's method.
  kDense3X3,
  // The same for a kernel of 5 to 7 taps in one line.
  kDenseLine,
  // A convolution whose filters would leave most of a vector idle.
  kFewFilters,
  // A convolution over two axes, whose images may be large enough to go in strips.
  kStrips,
  // A regular expression with \p, which needs Unicode's tables.
  kUnicodeClasses,
  // A convolution whose groups are so narrow that one vector holds several.
  kNarrowGroups,
  // A depthwise convolution whose kernel is five taps wide or more.
  kWideDepthwise,
  // A Concat that starts with one of the model's inputs, as a cache does.
  kCache,
};
inline constexpr int kFeatureCount = static_cast<int>(Feature::kCache) + 1;

using FeatureSet = EnumSet<Feature>;
constexpr FeatureSet operator|(Feature a, Feature b) { return FeatureSet(a) | b; }

inline constexpr FeatureSet kAllFeatures = FeatureSet::from_bits((1U << kFeatureCount) - 1);

// These only say which fast paths would pay. A library without them still runs the node.
inline constexpr FeatureSet kConvolutionHints = Feature::kDense3X3 | Feature::kDenseLine |
                                                Feature::kFewFilters | Feature::kStrips |
                                                Feature::kNarrowGroups | Feature::kWideDepthwise;
inline constexpr FeatureSet kHints = kConvolutionHints | Feature::kCache;

const char* name_of(Feature feature);

}  // namespace opkiln
