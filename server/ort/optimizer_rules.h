// What ONNX Runtime's graph optimisers can make of each pattern. A rule counts in the versions, and on the
// CPUs, that have its optimiser and the kernels for what it gives. It says what any of them can do.
#pragma once

#include <string_view>

#include "server/usage/pattern.h"
#include "types/element_type.h"

namespace opkiln::ort {

inline constexpr TypeSet kFloats = kFloat | kDouble | kFloat16 | kBfloat16;
inline constexpr TypeSet kBytes = kUint8 | kInt8;

struct Rule {
  std::string_view optimizers;  // Its names, in all versions.
  Pattern pattern;              // kNone for any row, even a derived one.
  std::string_view operators;   // Empty for all that stand in that pattern.
  // Signatures, as Derivation reads them. T is the type of input 0, and U that of input 1.
  // The operator "=" is the row's own.
  std::string_view gives;
  TypeSet types = kFloats;  // Those that T can be.
};

namespace rules {

using enum Pattern;

inline constexpr std::string_view kQdq = "QDQSelectorActionTransformer", kNchwc = "NchwcTransformer",
                                  kNhwc = "NhwcTransformer", kTransposer = "TransposeOptimizer",
                                  kPropagation = "QDQPropagationTransformer";

// They run only at level "all".
inline constexpr std::string_view kOfLayout = "ConvAddActivationFusion NchwcTransformer NhwcTransformer";

// They also work on an .ort file as it is loaded. Its records name the operators that a saved optimisation
// adds, but not those that it leaves in place with other types.
inline constexpr std::string_view kOnLoading = "NhwcTransformer QDQSelectorActionTransformer";

inline constexpr std::string_view kBroadcasting =
    "Add And BitShift Div Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mod Mul Or PRelu Pow "
    "QLinearAdd QLinearMul Sub Sum Where Xor";

inline constexpr std::string_view kMovers = "MaxPool Reshape Slice Squeeze Transpose Unsqueeze";

// A bias is quantised by nodes that are then folded, with their kernels.
inline constexpr std::string_view kQuantizedConstants =
    "QuantizeLinear float > int8 ; DequantizeLinear int8 ; DequantizeLinear int32 ; Mul float ; Div float ; "
    "Round float ; Cast float > int32";

// clang-format off
inline constexpr Rule kAll[] = {
    // Where a graph's output would lose its producer.
    {"ConstantFolding", kNone, "If", "Identity", kAllTypes},
    {"QDQFinalCleanupTransformer", kUndoneDequantization, "", "Identity", kAllTypes},

    {"ReshapeFusion", kReshapedTwice, "", "Reshape T", kAllTypes},
    {"MatMulAddFusion", kProductSum, "", "Gemm T ; Reshape T"},
    {"Level1_RuleBasedTransformer", kNormalizedProduct, "", "Gemm T"},
    {"GemmActivationFusion", kActivatedProduct, "", "ms:FusedGemm T"},
    {"MatMulScaleFusion", kScaledProduct, "", "ms:FusedMatMul T"},
    {"MatmulTransposeFusion", kTransposed, "MatMul", "ms:FusedMatMul T"},
    {"ConvActivationFusion", kActivatedConvolution, "", "ms:FusedConv T"},
    {"ConvAddActivationFusion", kResidualConvolution, "", "ms:FusedConv T"},

    {"GeluFusion", kErfGelu, "", "Gelu T ; ms:Gelu T"},
    {"FastGeluFusion", kTanhGelu, "", "ms:FastGelu T"},
    {"BiasGeluFusion", kBiasedGelu, "", "ms:BiasGelu T"},
    {"BiasGeluFusion", kBiasedGelu, "Gelu", "ms:FastGelu T"},
    {"QuickGeluFusion", kSelfGated, "", "ms:QuickGelu T"},
    {"LayerNormFusion", kLayerNorm, "", "LayerNormalization T"},
    {"SimplifiedLayerNormFusion", kRootMeanSquareNorm, "", "SimplifiedLayerNormalization T"},
    {"SkipLayerNormFusion", kSkipLayerNorm, "", "ms:SkipLayerNormalization T"},
    // Masks and token numbers are cast to int32.
    {"AttentionFusion", kAttention, "", "ms:Attention T ; ms:MultiHeadAttention T ; Cast int64 > int32 ; Cast float > int32"},
    {"EmbedLayerNormFusion", kEmbeddingNorm, "", "ms:EmbedLayerNormalization ; Cast int64 > int32"},

    {"GatherToSplitFusion GatherSliceToSplitFusion", kSiblings, "", "Split T", kAllTypes},
    {"GatherToSplitFusion GatherSliceToSplitFusion", kSiblings, "Gather", "Squeeze T", kAllTypes},
    {"GatherToSliceFusion", kGatheredRange, "", "Slice T U ; Unsqueeze U", kAllTypes},
    {"SliceConcatToSpaceToDepthFusion", kConcatenatedSlices, "", "SpaceToDepth T ; Gather T int64", kFloats | kBytes},

    {"MatMulIntegerToFloatFusion", kScaledIntegerProduct, "", "ms:MatMulIntegerToFloat T", kBytes},
    {"DynamicQuantizeMatMulFusion", kDynamicallyQuantizedProduct, "", "ms:DynamicQuantizeMatMul", kAllTypes},
    {"WeightBiasQuantization", kPlainWeight, "Conv ConvTranspose Gemm", kQuantizedConstants},
    {"WeightBiasQuantization", kProductSum, "", kQuantizedConstants, kBytes},
    {"WeightBiasQuantization", kNormalizedProduct, "", kQuantizedConstants, kBytes},

    // Unless a conversion is told that it is for Arm, int8 becomes uint8. So Derivation tries both.
    // A pair of QuantizeLinear and DequantizeLinear is copied across the node, which is then between two.
    {kPropagation, kDequantized, kMovers, "QuantizeLinear * > T ; = T U", kAllTypes},
    {kPropagation, kQuantized, kMovers, "DequantizeLinear T ; = T U", kAllTypes},

    // The node works on the quantised values as they are.
    {kQdq, kRequantized,
     "Abs DepthToSpace Expand Flatten Gather GatherElements Max MaxPool Min Pad ReduceMax ReduceMin Reshape Resize "
     "Slice SpaceToDepth Split Squeeze Tile TopK Transpose Unsqueeze", "= T U", kAllTypes},
    {kQdq, kDequantized, "ArgMax ArgMin", "= T", kAllTypes},

    {kQdq, kRequantized, "Conv", "QLinearConv T", kBytes},
    {kQdq, kRequantized, "MatMul", "QLinearMatMul T", kBytes},
    {kQdq, kRequantized, "Add", "ms:QLinearAdd T", kBytes},
    {kQdq, kRequantized, "Mul", "ms:QLinearMul T", kBytes},
    {kQdq, kRequantized, "Concat", "ms:QLinearConcat", kBytes},
    {kQdq, kRequantized, "Where", "ms:QLinearWhere", kBytes},
    {kQdq, kRequantized, "AveragePool", "ms:QLinearAveragePool T", kBytes},
    {kQdq, kRequantized, "GlobalAveragePool", "ms:QLinearGlobalAveragePool T", kBytes},
    {kQdq, kRequantized, "LeakyRelu", "ms:QLinearLeakyRelu T", kBytes},
    {kQdq, kRequantized, "Sigmoid", "ms:QLinearSigmoid T", kBytes},
    {kQdq, kRequantized, "Softmax", "ms:QLinearSoftmax T", kBytes},
    {kQdq, kDequantized, "MatMul", "ms:MatMulIntegerToFloat T", kBytes},
    {kQdq, kDequantized, "Gemm", "ms:QGemm T", kBytes},
    {kQdq, kProductSum, "", "ms:QGemm T", kBytes},
    {kQdq, kNormalizedProduct, "", "ms:QGemm T", kBytes},
    {kQdq, kQuantizedWeight, "Gemm MatMul", "ms:MatMulNBits", kAllTypes},

    // Besides these, Derivation adds a Transpose for each type that one is pushed past.
    {kTransposer, kTransposed, kBroadcasting, "Squeeze T ; Unsqueeze T", kAllTypes},
    {kTransposer, kTransposed, "Reshape Transpose", "Identity T", kAllTypes},
    // Lists of sizes are permuted.
    {kTransposer, kTransposed, "Pad Resize Shape Tile", "Gather int64 int64", kAllTypes},
    {kTransposer, kTransposed, "Resize", "Gather float int64", kAllTypes},

    // On x86-64. Scaling a channel becomes a convolution.
    {kNchwc, kPlanar, "", "nchwc:ReorderInput T ; nchwc:ReorderOutput T", kFloat},
    {kNchwc, kPlanar, "Conv FusedConv", "nchwc:Conv T", kFloat},
    {kNchwc, kPlanar, "MaxPool", "nchwc:MaxPool T", kFloat},
    {kNchwc, kPlanar, "AveragePool", "nchwc:AveragePool T", kFloat},
    {kNchwc, kPlanar, "GlobalMaxPool", "nchwc:GlobalMaxPool T", kFloat},
    {kNchwc, kPlanar, "GlobalAveragePool", "nchwc:GlobalAveragePool T", kFloat},
    {kNchwc, kAfterConvolution, "BatchNormalization Mul", "nchwc:Conv T", kFloat},
    {kNchwc, kAfterConvolution, "Resize Upsample", "nchwc:Upsample T", kFloat},
    {kNchwc, kAfterConvolution, "Add Mul Sum", "Reshape T", kFloat},

    {kNhwc, kNone, "QLinearConv", "ms:QLinearConv T ; Transpose T", kBytes},
    {kNhwc, kNone, "QLinearAveragePool QLinearGlobalAveragePool", "Transpose T", kBytes},
    {kNhwc, kNone, "MaxPool", "ms:NhwcMaxPool T", kBytes},

    // On Arm. In float it takes a CPU with SME, though all have the kernel.
    {kNhwc, kFloatChannelsLast, "Conv FusedConv", "ms:NhwcFusedConv T ; Transpose T", kFloat},
    {kNhwc, kHalfChannelsLast, "Conv FusedConv", "ms:NhwcFusedConv T ; Transpose T", kFloat16},
    {kNhwc, kHalfChannelsLast, "MaxPool", "nhwc:MaxPool-12 T ; Transpose T", kFloat16},
    {kNhwc, kHalfChannelsLast, "AveragePool", "nhwc:AveragePool-11 T ; Transpose T", kFloat16},
    {kNhwc, kHalfChannelsLast, "GlobalAveragePool", "nhwc:GlobalAveragePool-1 T ; Transpose T", kFloat16},
};
// clang-format on

// They only remove nodes, or make what the model holds already, or serve other providers than the CPU's.
// Casts around float16 nodes, and int8 as uint8, are Derivation's own business. A test holds that no
// optimiser is left out.
inline constexpr std::string_view kAddingNothing =
    "BiasDropoutFusion BiasSkipLayerNormFusion BiasSoftmaxFusion CastFloat16Transformer "
    "CommonSubexpressionElimination ConstantSharing DoubleQDQPairsRemover EnsureUniqueDQForNodeUnit "
    "FreeDimensionOverrideTransformer FuseFp16InitializerToFp32NodeTransformer GroupQueryAttentionFusion "
    "GroupQueryAttentionPreNormFusion Level2_RuleBasedTransformer MatMulActivationFusion MatMulNBitsFusion "
    "MatMulNBitsMlpFusion MatMulNBitsQkvFusion MemcpyTransformer QDQS8ToU8Transformer "
    "RemoveDuplicateCastTransformer "
    "RocmBlasAltImpl ShapeInputMerge SwiGluFusion WhereDummyDq";

}  // namespace rules
}  // namespace opkiln::ort
