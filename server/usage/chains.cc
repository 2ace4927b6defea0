#include "server/usage/chains.h"

#include <algorithm>

#include "server/usage/text.h"

namespace opkiln {
namespace {

// Steps have '>' between them, in the direction of the data. A step lists operators, where "Mul=" is a Mul
// with a constant operand.
struct Chain {
  Pattern pattern;
  std::string_view upstream, centre, downstream;
  std::string_view skipped;  // What may stand between any two steps, besides what may always vanish.
};

#define OPKILN_ACTIVATIONS                                                                            \
  "Clip Elu HardSigmoid LeakyRelu ParametricSoftplus Relu ScaledTanh Selu Sigmoid Softplus Softsign " \
  "Tanh ThresholdedRelu"

using enum Pattern;

// clang-format off
constexpr Chain kChains[] = {
    {kProductSum, "", "MatMul", "Add"},
    {kNormalizedProduct, "", "MatMul", "BatchNormalization", "Reshape"},
    {kActivatedProduct, "", "MatMul", "Add BatchNormalization > " OPKILN_ACTIVATIONS, "Reshape Sum"},
    {kActivatedProduct, "", "Gemm", OPKILN_ACTIVATIONS, "Sum"},
    {kScaledProduct, "Mul= Div=", "MatMul", ""},
    {kScaledProduct, "", "MatMul", "Mul= Div="},
    {kActivatedConvolution, "", "Conv", "Clip HardSigmoid LeakyRelu Relu Sigmoid Tanh", "Add= Mul= BatchNormalization"},
    {kResidualConvolution, "", "Conv", "Add", "Mul= BatchNormalization"},
    {kAfterConvolution, "Conv FusedConv AveragePool MaxPool GlobalAveragePool GlobalMaxPool",
     "Add BatchNormalization Mul Resize Sum Upsample", "",
     "Add BatchNormalization Concat Gelu Mul QuickGelu Div Erf HardSwish Resize Sum Upsample " OPKILN_ACTIVATIONS},
    {kErfGelu, "Div= Mul=", "Erf", "Add= > Mul"},
    {kTanhGelu, "Add Sum > Mul", "Tanh", "Add= Sum= > Mul"},
    {kBiasedGelu, "Add > Div= Mul=", "Erf", "Add= > Mul"},
    {kBiasedGelu, "Add", "Gelu", ""},
    {kLayerNorm, "ReduceMean > Sub > Pow Mul", "ReduceMean", "Add= > Sqrt > Div Reciprocal"},
    {kRootMeanSquareNorm, "Pow Mul", "ReduceMean", "Add= > Sqrt > Div Reciprocal > Mul"},
    {kSkipLayerNorm, "Add > ReduceMean > Sub > Pow Mul", "ReduceMean", "Add= > Sqrt"},
    {kSkipLayerNorm, "Add", "LayerNormalization", ""},
    {kEmbeddingNorm, "Gather > Add > Sub > Pow Mul", "ReduceMean", "Add= > Sqrt", "Add"},
    {kEmbeddingNorm, "Gather > Add", "LayerNormalization", "", "Add"},
    {kAttention, "MatMul Gemm > Reshape > MatMul", "Softmax", "MatMul",
     "Add Concat Div Mul Reshape Split Squeeze Sub Where"},
    {kGatheredRange, "Range", "Gather", ""},
    {kConcatenatedSlices, "", "Slice", "Concat"},
    {kScaledIntegerProduct, "", "MatMulInteger", "Cast > Mul"},
    {kDynamicallyQuantizedProduct, "DynamicQuantizeLinear", "MatMul MatMulInteger MatMulIntegerToFloat", "",
     "DequantizeLinear Reshape Squeeze Unsqueeze"},
    {kReshapedTwice, "Squeeze Unsqueeze", "Squeeze Unsqueeze", ""},
    {kUndoneDequantization, "", "DequantizeLinear", "QuantizeLinear"},
};
// clang-format on

#undef OPKILN_ACTIVATIONS

// An If with a constant condition gives way to a branch, and two Transposes can cancel each other.
constexpr std::string_view kVanishing = "Cast CastLike Dropout Expand Identity If Slice Transpose";
constexpr std::string_view kIdleWithAScalar = "Add Div Mul Sub";

constexpr std::string_view kComposites =
    "AffineGrid Attention Bernoulli CausalConvWithState CenterCropPad GeGLU Gelu GroupNormalization "
    "GroupedMatMul HardSwish LinearAttention LogCumSumExp Mish NegativeLogLikelihoodLoss Pack "
    "RMSNormalization RotaryEmbedding SequenceMap SoftmaxCrossEntropyLoss SwiGLU Swish Unpack";
// What their bodies can start or end with.
constexpr std::string_view kEndsOfBodies[] = {"Add", "Div", "Mul", "MatMul", "Reshape", "Sigmoid"};

struct Step {
  std::string_view operators, skipped;
  bool is_first;
};

// All chains' steps on one side, from the far end to the centre.
struct Side {
  std::vector<Step> steps;
  std::vector<Steps> last;  // By chain.

  explicit Side(std::string_view Chain::*side) {
    for (const Chain& chain : kChains) {
      std::vector<std::string_view> lists = pieces(chain.*side, '>');
      if (side == &Chain::downstream) std::ranges::reverse(lists);
      for (size_t i = 0; i < lists.size(); ++i) steps.push_back({lists[i], chain.skipped, i == 0});
      last.push_back(lists.empty() ? Steps() : Steps().set(steps.size() - 1));
    }
  }

  Stepper stepper(std::string_view op, Operands operands, bool may_vanish) const {
    const std::string with_constant = concat(op, "=");
    const auto is_among = [&](std::string_view list) {
      return has_word(list, op) || (operands != Operands::kVariable && has_word(list, with_constant));
    };
    const bool has_body = is_composite(op);
    Stepper result;
    for (size_t i = 0; i < steps.size(); ++i) {
      const auto is_wanted = [&](std::string_view end) { return has_word(steps[i].operators, end); };
      result.takes[i] =
          is_among(steps[i].operators) || (has_body && std::ranges::any_of(kEndsOfBodies, is_wanted));
      result.skips[i] = may_vanish || is_among(steps[i].skipped);
      result.first[i] = steps[i].is_first;
    }
    return result;
  }
};

}  // namespace

bool is_composite(std::string_view op) { return has_word(kComposites, op); }

Role role_of(std::string_view op, Operands operands) {
  static const Side upstream(&Chain::upstream), downstream(&Chain::downstream);
  const bool may_vanish =
      has_word(kVanishing, op) || (operands == Operands::kScalar && has_word(kIdleWithAScalar, op));
  Role role{upstream.stepper(op, operands, may_vanish),
            downstream.stepper(op, operands, may_vanish),
            {},
            may_vanish};
  for (size_t i = 0; i < std::size(kChains); ++i) {
    if (has_word(kChains[i].centre, op))
      role.centres.push_back({kChains[i].pattern, upstream.last[i], downstream.last[i]});
  }
  return role;
}

}  // namespace opkiln
