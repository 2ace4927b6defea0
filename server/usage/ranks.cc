#include "server/usage/ranks.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "model/tensor_data.h"
#include "server/usage/text.h"

namespace opkiln {

// A node, as its rule sees it.
struct NodeExtents {
  bool has(size_t index) const { return index < node.inputs.size() && node.inputs[index] != model::kAbsent; }
  Extent operator[](size_t index) const { return has(index) ? extents[node.inputs[index]] : Extent(); }

  // The elements of a short, constant list of int64, which old opsets have as an attribute.
  std::optional<std::span<const int64_t>> list(size_t index, const char* attribute = "") const {
    constexpr int64_t kLongest = 64;
    if (!has(index) && attributes.has(attribute)) return attributes.list<int64_t>(attribute);
    const model::Tensor* stored = has(index) ? model.values[node.inputs[index]].initializer : nullptr;
    const int64_t count = (*this)[index].count;
    if (stored == nullptr || stored->type != kInt64 || count < 0 || count > kLongest ||
        stored->encoding == model::Tensor::Encoding::kExternal) {
      return {};
    }
    const std::span<int64_t> numbers = scratch.array<int64_t>(count);
    if (count > 0)
      std::memcpy(numbers.data(), model::raw_data(*stored, scratch).data(), numbers.size_bytes());
    return numbers;
  }

  int64_t length_of(size_t index, const char* attribute) const {
    return !has(index) && attributes.has(attribute) ? std::ssize(attributes.list<int64_t>(attribute))
                                                    : (*this)[index].count;
  }

  const model::Model& model;
  const model::Node& node;
  const model::Attributes attributes;
  std::span<const Extent> extents;
  Arena& scratch;
};

namespace {

using Node = const NodeExtents&;

int64_t plus(int64_t first, int64_t second, int64_t offset = 0) {
  int64_t sum = -1;
  const bool overflows =
      __builtin_add_overflow(first, second, &sum) || __builtin_add_overflow(sum, offset, &sum);
  return first < 0 || second < 0 || overflows ? -1 : sum;
}

int64_t larger(int64_t first, int64_t second) {
  return first < 0 || second < 0 ? -1 : std::max(first, second);
}

int64_t product_of(std::span<const int64_t> numbers) {
  int64_t product = 1;
  for (const int64_t number : numbers) {
    if (number < 0 || __builtin_mul_overflow(product, number, &product)) return -1;
  }
  return product;
}

// The length of the range that Slice and Shape take from a list.
int64_t sliced(int64_t length, int64_t start, int64_t end) {
  const auto position = [length](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + length : at, 0, length);
  };
  return length < 0 ? -1 : std::max<int64_t>(position(end) - position(start), 0);
}

template <int kRank>
Extent fixed(Node, size_t) {
  return {kRank};
}

Extent same_shape(Node node, size_t output) {
  return output == 0 ? Extent{node[0].rank, node[0].count} : Extent();
}

Extent same_rank(Node node, size_t output) { return {output == 0 ? node[0].rank : -1}; }
Extent all_of_same_rank(Node node, size_t) { return {node[0].rank}; }

template <int kWeights>
Extent convolved(Node node, size_t) {
  return {std::max(node[0].rank, node[kWeights].rank)};
}

Extent broadcast(Node node, size_t) {
  Extent result = {0, 1};
  for (size_t i = 0; i < node.node.inputs.size(); ++i) {
    if (!node.has(i)) continue;
    result.rank = larger(result.rank, node[i].rank);
    if (node[i].count != 1 && (result.count == 1 || result.count < 0)) result.count = node[i].count;
  }
  return {result.rank, result.rank <= 1 ? result.count : -1};
}

// A vector loses the axis that it is given for the product.
template <int kSecond>
Extent multiplied(Node node, size_t) {
  const int64_t a = node[0].rank, b = node[kSecond].rank;
  return {plus(larger(a, b), 0, a == 1 || b == 1 ? -1 : 0)};
}

Extent reduced(Node node, size_t) {
  if (node.attributes.flag("keepdims", true)) return {node[0].rank};
  if (node.node.op.starts_with("Arg")) return {plus(node[0].rank, 0, -1)};
  const int64_t axes = node.has(1) || node.attributes.has("axes") ? node.length_of(1, "axes") : 0;
  if (axes == 0) return {node.attributes.flag("noop_with_empty_axes") ? node[0].rank : 0};
  return {axes < 0 ? -1 : plus(node[0].rank, 0, -axes)};
}

Extent shape_of(Node node, size_t) {
  const int64_t length = sliced(node[0].rank, node.attributes.get<int64_t>("start", 0),
                                node.attributes.get<int64_t>("end", INT64_MAX));
  return {1, length, length == node[0].rank ? node[0].count : -1};
}

Extent filled(Node node, size_t) {
  const auto sizes = node.list(0);
  return {node[0].count, sizes ? product_of(*sizes) : node[0].product};
}

Extent reshaped(Node node, size_t) { return {node.length_of(1, "shape"), node[0].count}; }
Extent expanded(Node node, size_t) { return {larger(node[0].rank, node[1].count)}; }
Extent unsqueezed(Node node, size_t) {
  return {plus(node[0].rank, node.length_of(1, "axes")), node[0].count};
}
Extent with_one_more_axis(Node node, size_t) { return {plus(node[0].rank, 1)}; }

Extent squeezed(Node node, size_t) {
  const int64_t axes = node.length_of(1, "axes");
  return {axes > 0 ? plus(node[0].rank, 0, -axes) : node[0].count == 1 ? 0 : -1, node[0].count};
}

Extent gathered(Node node, size_t) {
  return {plus(node[0].rank, node[1].rank, -1), node[0].rank == 1 ? node[1].count : -1};
}

// The length of the indices' last axis is not tracked, so only a constant tells it.
Extent gathered_by_tuples(Node node, size_t) {
  const model::Tensor* indices = node.has(1) ? node.model.values[node.node.inputs[1]].initializer : nullptr;
  if (indices == nullptr || indices->dims.empty()) return {};
  const int64_t taken = plus(indices->dims.back(), node.attributes.get<int64_t>("batch_dims", 0), 1);
  return {taken < 0 ? -1 : plus(node[0].rank, node[1].rank, -taken)};
}

Extent concatenated(Node node, size_t) {
  Extent result = {-1, 0};
  for (size_t i = 0; i < node.node.inputs.size(); ++i)
    result = {std::max(result.rank, node[i].rank), plus(result.count, node[i].count)};
  return result;
}

Extent slice_of(Node node, size_t) {
  if (node[0].rank != 1) return {node[0].rank};
  const auto starts = node.list(1, "starts"), ends = node.list(2, "ends"), steps = node.list(4);
  const bool is_plain = !node.has(4) || (steps && steps->size() == 1 && (*steps)[0] == 1);
  if (!is_plain || !starts || !ends || starts->size() != 1 || ends->size() != 1) return {1};
  return {1, sliced(node[0].count, (*starts)[0], (*ends)[0])};
}

Extent summed(Node node, size_t) {
  const auto equation = node.attributes.get<std::string_view>("equation", "");
  const size_t arrow = equation.find("->");
  if (arrow == std::string_view::npos || equation.find('.', arrow) != std::string_view::npos) return {};
  return {std::ranges::count_if(equation.substr(arrow), [](char letter) { return letter >= 'A'; })};
}

Extent recurrent(Node, size_t output) { return {output == 0 ? 4 : 3}; }
Extent quantized_dynamically(Node node, size_t output) {
  return output == 0 ? same_shape(node, 0) : Extent{0, 1};
}
Extent skip_normalized(Node node, size_t output) { return {output % 3 == 0 ? node[0].rank : -1}; }
Extent drawn(Node node, size_t) { return {node.length_of(0, "shape")}; }

Extent chosen(Node node, size_t output) {
  Extent agreed;
  for (const model::Attribute& branch : node.node.attributes) {
    if (branch.graph == nullptr || output >= branch.graph->outputs.size()) return {};
    const Extent& result = node.extents[branch.graph->outputs[output]];
    if (&branch == node.node.attributes.data()) agreed = {result.rank, result.count};
    if (agreed.rank != result.rank) agreed.rank = -1;
    if (agreed.count != result.count) agreed.count = -1;
  }
  return agreed;
}

// By name alone, as no two domains give one name different ranks.
constexpr std::pair<RankRule, std::string_view> kRules[] = {
    {{same_shape},
     "Abs Acos Acosh Asin Asinh Atan Atanh BatchNormalization Bernoulli BiasGelu BitCast BitwiseNot Cast "
     "CastLike "
     "Ceil Celu Clip Cos Cosh CumProd CumSum DequantizeLinear Dropout Elu Erf Exp EyeLike FastGelu Floor "
     "Gelu "
     "GroupNormalization HardSigmoid HardSwish Hardmax Identity InstanceNormalization IsInf IsNaN LRN "
     "LayerNormalization LeakyRelu Log LogSoftmax LpNormalization MeanVarianceNormalization Mish Neg Not "
     "PRelu "
     "QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QuantizeLinear QuickGelu RMSNormalization "
     "RandomNormalLike "
     "RandomUniformLike Reciprocal Relu ReverseSequence RotaryEmbedding Round Scatter ScatterElements "
     "ScatterND "
     "Selu Shrink Sigmoid Sign SimplifiedLayerNormalization Sin Sinh Softmax Softplus Softsign Sqrt Swish "
     "Tan Tanh "
     "TensorScatter ThresholdedRelu Transpose Trilu"},
    {{same_rank},
     "Attention AveragePool CausalConvWithState CenterCropPad DFT DepthToSpace GatherElements "
     "GlobalAveragePool "
     "GlobalLpPool GlobalMaxPool GridSample GroupQueryAttention LinearAttention LpPool MatMulNBits "
     "MaxRoiPool "
     "MaxUnpool NhwcMaxPool Pad QAttention QLinearAveragePool QLinearGlobalAveragePool Resize RoiAlign "
     "SpaceToDepth Tile Upsample"},
    {{all_of_same_rank}, "MaxPool Split TopK"},
    {{convolved<1>}, "Conv ConvInteger ConvTranspose DeformConv FusedConv"},
    {{convolved<3>}, "QLinearConv"},
    {{broadcast},
     "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less LessOrEqual Max "
     "Mean "
     "Min Mod Mul Or Pow QLinearAdd QLinearMul QLinearWhere Sub Sum Where Xor"},
    {{multiplied<1>},
     "DynamicQuantizeMatMul FusedMatMul MatMul MatMulInteger MatMulIntegerToFloat TransposeMatMul"},
    {{multiplied<3>}, "QLinearMatMul"},
    {{reduced},
     "ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare"},
    {{fixed<0>}, "OptionalHasElement SequenceLength Size"},
    {{fixed<1>}, "BlackmanWindow HammingWindow HannWindow Range"},
    {{fixed<2>}, "Flatten FusedGemm Gemm MelWeightMatrix Multinomial NonMaxSuppression NonZero QGemm"},
    {{fixed<4>}, "STFT"},
    {{shape_of}, "Shape"},
    {{squeezed}, "Squeeze"},
    {{concatenated}, "Concat"},
    {{slice_of}, "Slice"},
    {{recurrent}, "DynamicQuantizeLSTM GRU LSTM RNN"},
    {{quantized_dynamically}, "DynamicQuantizeLinear"},
    {{skip_normalized}, "SkipLayerNormalization SkipSimplifiedLayerNormalization"},
    {{chosen}, "If"},
    {{filled, true}, "ConstantOfShape"},
    {{reshaped, true}, "Reshape"},
    {{expanded, true}, "Expand"},
    {{unsqueezed, true}, "Unsqueeze"},
    {{with_one_more_axis, true}, "ExpandDims OneHot OneHotEncoder"},
    {{gathered, true}, "Gather GatherBlockQuantized"},
    {{gathered_by_tuples, true}, "GatherND"},
    {{summed, true}, "Einsum"},
    {{drawn, true}, "RandomNormal RandomUniform"},
};

}  // namespace

RankRule RankRule::of(std::string_view op) {
  for (const auto& [rule, operators] : kRules) {
    if (has_word(operators, op)) return rule;
  }
  return {};
}

Ranks::Ranks(const model::Model& model) : model_(model) {
  extents_.reserve(model.values.size());
  for (const model::Value& value : model.values) {
    const Known declared = known_of(value);
    extents_.push_back({declared.rank, declared.count});
  }
}

// What a file declares may be left over from before an edit, so inference prevails.
void Ranks::infer(const model::Node& node, RankRule rule, Arena& scratch) {
  const NodeExtents seen = {model_, node, model::Attributes(node), extents_, scratch};
  for (size_t i = 0; i < node.outputs.size() && rule.apply != nullptr; ++i) {
    if (node.outputs[i] == model::kAbsent) continue;
    const Extent inferred = rule.apply(seen, i);
    Extent& extent = extents_[node.outputs[i]];
    if (inferred.rank >= 0 && inferred.rank != extent.rank) extent = {inferred.rank};
    if (inferred.count >= 0) extent.count = inferred.count;
    if (extent.rank == 0) extent.count = 1;
    extent.product = inferred.product;
  }
}

}  // namespace opkiln
