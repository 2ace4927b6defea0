// The rules that optimizers.cc applies, each after the optimisers of ONNX Runtime 1.21 to 1.26 that it
// covers.
#pragma once

#include <string_view>

#include "types/element_type.h"

namespace opkiln::ort {

inline constexpr TypeSet kFloats = kFloat | kDouble | kFloat16 | kBfloat16;
inline constexpr TypeSet kBytes = kUint8 | kInt8;

struct Rule {
  // Groups of operators with '+' between them. The model must use one of each group.
  std::string_view when;
  // Signatures for Derivation::add, in which T is each type of input 0 in the first group.
  std::string_view gives;
  TypeSet types = kFloats;  // Those that T can be.
};

// clang-format off
inline constexpr Rule kFusions[] = {
    // ConstantFolding of If, and QDQFinalCleanup, where a graph output would lose its producer.
    {"If", "Identity", kAllTypes},
    {"QuantizeLinear DequantizeLinear", "Identity", kAllTypes},
    // ReshapeFusion.
    {"Squeeze Unsqueeze", "Reshape T", kAllTypes},
    // MatMulAddFusion, MatmulBNFusion.
    {"MatMul + Add BatchNormalization", "Gemm T ; Reshape T"},
    // MatMulScaleFusion, MatmulTransposeFusion.
    {"MatMul + Mul Div Transpose", "ms:FusedMatMul T"},
    // GemmActivationFusion, ConvActivationFusion.
    {"Gemm + Elu HardSigmoid LeakyRelu ParametricSoftplus Relu ScaledTanh Selu Sigmoid Softplus Softsign Tanh ThresholdedRelu",
     "ms:FusedGemm T"},
    {"Conv + Clip HardSigmoid LeakyRelu Relu Sigmoid Tanh", "ms:FusedConv T"},
    // GeluFusion, BiasGeluFusion, FastGeluFusion, QuickGeluFusion.
    {"Erf + Mul + Add", "Gelu T ; ms:Gelu T"},
    {"Gelu ms:Gelu + Add", "ms:BiasGelu T"},
    {"Gelu + Add", "ms:FastGelu T"},
    {"Tanh + Mul + Add", "ms:FastGelu T"},
    {"Sigmoid + Mul", "ms:QuickGelu T"},
    // LayerNormFusion, SimplifiedLayerNormFusion, SkipLayerNormFusion.
    {"ReduceMean + Sub + Sqrt + Div + Add + Mul", "LayerNormalization T"},
    {"ReduceMean + Pow + Sqrt + Div + Add + Mul", "SimplifiedLayerNormalization T"},
    {"LayerNormalization + Add", "ms:SkipLayerNormalization T"},
    // AttentionFusion and EmbedLayerNormFusion, which cast masks and token numbers to int32.
    {"Softmax + LayerNormalization + MatMul + Transpose", "ms:Attention T ; Cast int64 > int32 ; Cast float > int32"},
    {"Softmax + MatMul + Transpose + Split", "ms:MultiHeadAttention T"},
    {"LayerNormalization + Gather + ms:Attention", "ms:EmbedLayerNormalization ; Cast int64 > int32"},
    // GatherSliceToSplitFusion, GatherToSliceFusion, SliceConcatToSpaceToDepthFusion.
    {"Gather Slice", "Split T ; Squeeze T", kAllTypes},
    {"Gather + Range", "Slice T int64 ; Slice T int32 ; Unsqueeze int64", kAllTypes},
    {"Slice + Concat", "SpaceToDepth T ; Gather T int64", kFloats | kBytes},
    // MatMulIntegerToFloatFusion, DynamicQuantizeMatMulFusion.
    {"MatMulInteger + Cast + Mul", "ms:MatMulIntegerToFloat T", kBytes},
    {"DynamicQuantizeLinear + ms:MatMulIntegerToFloat", "ms:DynamicQuantizeMatMul T"},
    // WeightBiasQuantization. The bias is quantised by nodes that are then folded, with their kernels.
    {"Conv ConvTranspose Gemm + DequantizeLinear + QuantizeLinear",
     "QuantizeLinear T > int8 ; DequantizeLinear int8 ; DequantizeLinear int32 ; Mul T ; Div T ; Round T ; Cast T > int32"},
    // QDQSelectorActionTransformer on weights alone.
    {"MatMul Gemm + DequantizeLinear", "ms:MatMulNBits T"},
};

// QDQSelectorActionTransformer. Here `when` is one group, and T is each 8-bit type that the model quantises to.
inline constexpr Rule kQuantizedFusions[] = {
    {"Conv", "QLinearConv T"},
    {"MatMul", "QLinearMatMul T"},
    {"Add", "ms:QLinearAdd T"},
    {"Mul", "ms:QLinearMul T"},
    {"Concat", "ms:QLinearConcat"},
    {"Where", "ms:QLinearWhere"},
    {"AveragePool", "ms:QLinearAveragePool T"},
    {"GlobalAveragePool", "ms:QLinearGlobalAveragePool T"},
    {"LeakyRelu", "ms:QLinearLeakyRelu T"},
    {"Sigmoid", "ms:QLinearSigmoid T"},
    {"Softmax", "ms:QLinearSoftmax T"},
};

// Those of its fusions that need no QuantizeLinear after the operator.
inline constexpr Rule kDequantizingFusions[] = {
    {"MatMul", "ms:MatMulIntegerToFloat T"},
    {"Gemm", "ms:QGemm T"},
};

// The operators that it lets work on quantised values as they are.
inline constexpr std::string_view kQuantizationPasses =
    "Abs ArgMax ArgMin DepthToSpace Expand Flatten Gather GatherElements Max MaxPool Min Pad ReduceMax "
    "ReduceMin Reshape Resize Slice SpaceToDepth Split Squeeze Tile TopK Transpose Unsqueeze";

// TransposeOptimizer: the operators that it passes although they change the type, and the lists of sizes that
// it permutes.
inline constexpr std::string_view kTypeChangers =
    "ArgMax ArgMin Cast CastLike DequantizeLinear Equal Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual Pow "
    "QuantizeLinear Where com.microsoft:DequantizeLinear com.microsoft:QuantizeLinear";
inline constexpr Rule kTranspositionRules[] = {
    {"Shape Pad Tile Resize", "Gather int64 int64", kAllTypes},
    {"Resize", "Gather float int64", kAllTypes},
};

// NchwcTransformer, on x86-64, and ConvAddActivationFusion. Scaling a channel becomes a convolution.
inline constexpr Rule kBlockedLayoutRules[] = {
    {"Conv + Add", "ms:FusedConv T"},
    {"Conv ms:FusedConv", "nchwc:Conv T ; nchwc:ReorderInput T", kFloat},
    {"MaxPool", "nchwc:MaxPool T ; nchwc:ReorderInput T", kFloat},
    {"AveragePool", "nchwc:AveragePool T ; nchwc:ReorderInput T", kFloat},
    {"GlobalMaxPool", "nchwc:GlobalMaxPool T ; nchwc:ReorderInput T", kFloat},
    {"GlobalAveragePool", "nchwc:GlobalAveragePool T ; nchwc:ReorderInput T", kFloat},
    {"nchwc:ReorderInput", "nchwc:ReorderOutput T", kFloat},
    {"nchwc:ReorderInput + BatchNormalization Mul", "nchwc:Conv T", kFloat},
    {"nchwc:ReorderInput + Resize Upsample", "nchwc:Upsample T", kFloat},
    {"nchwc:ReorderInput + Add Sum Mul", "Reshape T", kFloat},
};

// NhwcTransformer, which minimal builds have too.
inline constexpr Rule kChannelsLastRules[] = {
    {"QLinearConv", "ms:QLinearConv T ; Transpose T", kBytes},
    {"ms:QLinearAveragePool ms:QLinearGlobalAveragePool", "Transpose T", kBytes},
    {"ms:QLinearConv + MaxPool", "ms:NhwcMaxPool T", kBytes},
    {"MaxPool + Transpose", "ms:NhwcMaxPool T", kBytes},
};
// clang-format on

}  // namespace opkiln::ort
