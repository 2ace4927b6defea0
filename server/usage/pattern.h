#pragma once

#include <cstdint>

namespace opkiln {

// How a node stands among its neighbours, as far as that decides what an optimiser can make of it. One node
// "feeds" another also through nodes that an optimiser might remove or move, so a pattern may be found where
// there is none, but is never missed. chains.h spells out those that are chains of operators.
//
// The catalog stores these numbers: add to the end only.
enum class Pattern : uint8_t {
  kNone,

  kShadowed,   // No node: the model defines a function with this operator's name.
  kPrecision,  // It is told to compute in the type that the row gives as its only output.

  // In these, input 0 of the row is the quantised type.
  kRequantized,      // DequantizeLinear feeds it, and it feeds QuantizeLinear.
  kDequantized,      // DequantizeLinear feeds its first input.
  kQuantized,        // It only moves data, and feeds QuantizeLinear.
  kQuantizedWeight,  // DequantizeLinear of a constant feeds the second input of a product.

  kPlainWeight,   // As kDequantized, but a weight or a bias is a constant that is not quantised.
  kTransposed,    // A Transpose feeds it, through operators that work on any order of axes.
  kChannelsLast,  // Likewise a quantised convolution or pooling, which may run with its channels last.
  kPlanar,        // A convolution or pooling that may be over two dimensions.
  kSiblings,      // It takes a constant part of a value of which another node does too.
  kSelfGated,     // x * Sigmoid(c * x), at the Mul.

  kProductSum,
  kNormalizedProduct,
  kActivatedProduct,
  kScaledProduct,
  kActivatedConvolution,
  kResidualConvolution,
  kAfterConvolution,
  kErfGelu,
  kTanhGelu,
  kBiasedGelu,
  kLayerNorm,
  kRootMeanSquareNorm,
  kSkipLayerNorm,
  kEmbeddingNorm,
  kAttention,
  kGatheredRange,
  kConcatenatedSlices,
  kScaledIntegerProduct,
  kDynamicallyQuantizedProduct,
  kReshapedTwice,
  kUndoneDequantization,

  kUnusual,  // Its attributes, or the numbers of its arguments, do not suit every ONNX Runtime's schema.

  // On Arm these may run with their channels last. Each pattern is also that of what they feed, as in
  // kTransposed.
  kHalfChannelsLast,   // A convolution or pooling in float16.
  kFloatChannelsLast,  // A convolution over two dimensions, in float or cast to it.
};

// Between quantisers these are found again, with the quantised type as input 0. So are kTransposed and the
// patterns of channels-last, after DequantizeLinear.
constexpr bool may_be_quantized(Pattern pattern) {
  using enum Pattern;
  return pattern == kSiblings || pattern == kGatheredRange || pattern == kConcatenatedSlices ||
         pattern == kProductSum || pattern == kNormalizedProduct;
}

}  // namespace opkiln
