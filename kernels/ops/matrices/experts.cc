// Mixtures of experts. Each expert's weights are read once in a run, for all the tokens that chose it.
#include <cmath>
#include <limits>

#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/matrices/expanding_product.h"
#include "ops/shared/curves.h"
#include "ops/shared/float_rows.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr const char* kExpertAttributes =
    "activation_alpha:float activation_beta:float activation_type:relu|gelu|silu|identity|swiglu k:int "
    "normalize_routing_weights:flag swiglu_fusion:0|1|2 swiglu_limit:float "
    "swiglu_limit_after_activation:flag use_sparse_mixer:0";

constexpr Declaration kMsMoE{
    .id = "MsMoE",
    .signature =
        "input router_probs:0 fc1:0 fc1_bias?:0 fc2:0 fc2_bias?:0 fc3?:none fc3_bias?:none -> output",
    .attributes = {kExpertAttributes},
    .arguments = {input(0, kSingles)}};
constexpr Declaration kMsQMoE{
    .id = "MsQMoE",
    .signature =
        "input router_probs:0 fc1:uint8 fc1_scales:0 fc1_bias?:0 fc2:uint8 fc2_scales:0 fc2_bias?:0 "
        "fc3?:none "
        "fc3_scales?:none fc3_bias?:none fc1_zero_points?:uint8 fc2_zero_points?:uint8 fc3_zero_points?:none "
        "router_weights?:0 -> output",
    .attributes = {kExpertAttributes,
                   "accuracy_level:int block_size:int expert_weight_bits:2|4|8 quant_type:int|| "
                   "weights_prepacked:-1|0|1"},
    .arguments = {input(0, kSingles)}};

// One layer of all the experts, with a row of weights for each expert and column.
struct Layer {
  int level(const uint8_t* packed, int64_t index) const {
    return packed[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
  }

  template <int kBits>
  [[gnu::flatten]] static void widen(const uint8_t* from, int64_t count, float zero, float scale, float* to) {
    vectorized(count * kBits / 8, [=](int64_t i) {
#pragma GCC unroll 4
      for (int part = 0; part < 8 / kBits; ++part)
        to[8 / kBits * i + part] =
            (static_cast<float>(from[i] >> (part * kBits) & ((1 << kBits) - 1)) - zero) * scale;
    });
  }

  void expand(Step step, int64_t row, int64_t first, int64_t count, float* to) const {
    const int64_t size = depth / blocks, per_byte = 8 / bits;
    for (int64_t k = first, end = 0; k < first + count; k = end) {
      const int64_t block = k / size;
      end = std::min((block + 1) * size, first + count);
      const int64_t place =
          has_blocks ? row * ((blocks + per_byte - 1) / per_byte * per_byte) + block
                     : row / columns * ((columns + per_byte - 1) / per_byte * per_byte) + row % columns;
      const int zero = zero_points != nullptr ? level(step.open(zero_points), place) : 1 << (bits - 1);
      (bits == 2   ? widen<2>
       : bits == 4 ? widen<4>
                   : widen<8>)(step.open(weights.as<const uint8_t>()) + (row * depth + k) / per_byte, end - k,
                               static_cast<float>(zero), step.open(scales)[row * blocks + block],
                               to + k - first);
    }
  }

  // A few columns at a time, which stay in the cache for all the rows.
  void multiply_floats(Step step, const float* bank, const float* rows, int64_t count, float* result) const {
    constexpr int64_t kColumns = 16;
    step.parallel_for(
        (columns + kColumns - 1) / kColumns, depth * (count + 1), [&](Step, int64_t first, int64_t last) {
          for (int64_t column = first * kColumns; column < last * kColumns; column += kColumns) {
            for (int64_t row = 0; row < count; ++row) {
              simd::multiply_thinly(rows + row * depth, bank + column * depth, 1, depth, depth,
                                    std::min(columns - column, +kColumns), result + row * columns + column);
            }
          }
        });
  }

  template <bool kIsQuantized>
  void apply(Step step, int64_t expert, const float* rows, int64_t count, float* result) const {
    if constexpr (kIsQuantized) {
      multiply_expanding(step, rows, count, depth, columns, result,
                         [&](int64_t column, int64_t first, int64_t length, float* floats) {
                           expand(step, expert * columns + column, first, length, floats);
                         });
    } else {
      multiply_floats(step, step.open(weights.as<const float>()) + expert * columns * depth, rows, count,
                      result);
    }
    for (int64_t row = 0; bias != nullptr && row < count; ++row)
      add_multiple(result + row * columns, 1, step.open(bias) + expert * columns, columns);
  }

  int64_t columns, depth;
  Source<void> weights;
  Source<float> bias = nullptr, scales = nullptr;
  Source<uint8_t> zero_points = nullptr;
  int64_t blocks = 1;
  int bits = 32;
  bool has_blocks = false;
};

// Older files give the axes of the weights in another order, over the same elements.
Layer layer_of(Context& context, int index, int bits, int64_t experts, int64_t columns, int64_t depth) {
  const bool is_quantized = bits < 32;
  const Tensor& weights = context.inputs.plain(index, is_quantized ? kUint8 : kFloat);
  require(depth > 0 && depth * bits % 8 == 0 &&
              Shape{experts, columns, depth, bits}.count() == 8 * static_cast<int64_t>(weights.bytes()),
          "the weights do not fit the input");
  return {.columns = columns,
          .depth = depth,
          .weights = weights.data,
          .bias = optional_floats(context, index + (is_quantized ? 2 : 1), {experts, columns}),
          .bits = bits};
}

void add_scales(Context& context, int index, int zero_point_index, int64_t experts, Layer& layer) {
  const Tensor& scales = context.inputs.plain(index, kFloat);
  const int64_t per_byte = 8 / layer.bits;
  layer.scales = scales.as<float>();
  layer.has_blocks = scales.rank() == 3;
  layer.blocks = layer.has_blocks ? scales.shape[2] : 1;
  require(layer.blocks > 0 && scales.count() == experts * layer.columns * layer.blocks &&
              layer.depth % (layer.blocks * per_byte) == 0,
          "the scales do not fit the weights");
  if (!context.inputs.has(zero_point_index)) return;
  const Shape shape = layer.has_blocks
                          ? Shape{experts, layer.columns, (layer.blocks + per_byte - 1) / per_byte}
                          : Shape{experts, (layer.columns + per_byte - 1) / per_byte};
  layer.zero_points = shaped_input(context, zero_point_index, kUint8, shape).as<uint8_t>();
}

struct Activation {
  enum Kind : uint8_t { kRelu, kGelu, kSilu, kIdentity, kSwiglu };

  explicit Activation(const model::Attributes& attributes)
      : kind(static_cast<Kind>(attributes.choice("activation_type"))),
        is_interleaved(attributes.get<int64_t>("swiglu_fusion", 0) != 2),
        limits_after(attributes.flag("swiglu_limit_after_activation")),
        alpha(attributes.get<float>("activation_alpha", 1)),
        beta(attributes.get<float>("activation_beta", 0)),
        limit(attributes.get<float>("swiglu_limit", std::numeric_limits<float>::infinity())) {}

  // `to` may be `from`, or lie before it.
  [[gnu::flatten]] void apply(const float* from, int64_t count, float* to) const {
    const Activation self = *this;
    const auto each = [&](const auto& function) {
      for (int64_t first = 0; first < count; first += kVectorBlock) {
        float results[kVectorBlock];
        const int64_t length = std::min<int64_t>(count - first, kVectorBlock);
        vectorized(length, [&](int64_t i) { results[i] = function(first + i); });
        std::copy_n(results, length, to + first);
      }
    };
    if (kind == kRelu) each([=](int64_t i) { return curves::at_least(from[i], 0.0F); });
    if (kind == kGelu) each([=](int64_t i) { return curves::tanh_gelu(from[i]); });
    if (kind == kSilu) each([=](int64_t i) { return from[i] * curves::sigmoid(from[i]); });
    if (kind == kIdentity) std::memmove(to, from, count * sizeof(float));
    if (kind == kSwiglu && is_interleaved)
      each([=](int64_t i) { return self.swiglu(from[2 * i], from[2 * i + 1]); });
    if (kind == kSwiglu && !is_interleaved)
      each([=](int64_t i) { return self.swiglu(from[i], from[count + i]); });
  }

  float swiglu(float given, float linear) const {
    constexpr float kNoLimit = std::numeric_limits<float>::infinity();
    const float gate = curves::at_most(given, limits_after ? kNoLimit : limit);
    return curves::at_most(gate * curves::sigmoid(alpha * gate), limits_after ? limit : kNoLimit) *
           (curves::at_least(curves::at_most(linear, limit), -limit) + beta);
  }

  Kind kind;
  bool is_interleaved, limits_after;
  float alpha, beta, limit;
};

struct Router {
  // Gives each expert's share in a token, which is NaN for those that it did not choose.
  void route(Step step, int64_t token, float* shares) const {
    const float* scores = step.open(logits) + token * experts;
    std::fill_n(shares, experts, std::numeric_limits<float>::quiet_NaN());
    float greatest = 0, total = 0;
    for (int64_t rank = 0; rank < chosen; ++rank) {
      int64_t best = -1;
      for (int64_t i = 0; i < experts; ++i) {
        if (std::isnan(shares[i]) && (best < 0 || scores[i] > scores[best])) best = i;
      }
      if (rank == 0) greatest = scores[best];
      total += shares[best] =
          given != nullptr ? step.open(given)[token * experts + best] : curves::exp(scores[best] - greatest);
    }
    for (int64_t i = 0; !normalizes && i < experts; ++i)
      total += std::isnan(shares[i]) ? curves::exp(scores[i] - greatest) : 0;
    if (total != 0 && (normalizes || given == nullptr)) scale_row(shares, 1 / total, experts);
  }

  Source<float> logits, given;
  int64_t experts, chosen;
  bool normalizes;
};

// As in ONNX Runtime, QMoE always takes its softmax over the chosen experts alone.
template <bool kIsQuantized>
void mix_experts(Context& context) {
  const Tensor &x = context.inputs.plain(0, kFloat), &logits = context.inputs.plain(1, kFloat);
  const int64_t width = x.shape.back(), experts = logits.shape.back();
  require(x.rank() >= 2 && width > 0 && experts > 0, "the input and the router must not be empty");
  const int64_t tokens = x.count() / width;
  require_shape(logits, 1, {tokens, experts});
  Router router = {logits.as<float>(), optional_floats(context, 14, logits.shape), experts,
                   context.attributes.get<int64_t>("k", 1),
                   context.attributes.flag("normalize_routing_weights")};
  router.normalizes |= kIsQuantized && router.given == nullptr;
  require(router.chosen >= 1 && router.chosen <= experts, "k is out of range");

  const Activation activation(context.attributes);
  const int bits =
      kIsQuantized ? static_cast<int>(context.attributes.get<int64_t>("expert_weight_bits", 4)) : 32;
  constexpr int kSecond = kIsQuantized ? 5 : 4;
  const int64_t inner =
      static_cast<int64_t>(context.inputs.plain(kSecond).bytes()) * 8 / bits / experts / width;
  Layer up =
      layer_of(context, 2, bits, experts, activation.kind == Activation::kSwiglu ? 2 * inner : inner, width);
  Layer down = layer_of(context, kSecond, bits, experts, width, inner);
  if constexpr (kIsQuantized) {
    add_scales(context, 3, 11, experts, up);
    add_scales(context, 6, 12, experts, down);
  }

  const Tensor& y = context.outputs.make(0, x.type, x.shape);
  const Handle<float> memory =
      context.memory.temporary<float>(Shape{tokens, experts + width + up.columns}.count());
  context.steps.clear(y.view());
  context.steps.run([=, from = x.as<float>(), to = y.as<float>()](Step step) {
    float *shares = step.open(memory), *rows = shares + tokens * experts, *hidden = rows + tokens * width;
    for (int64_t token = 0; token < tokens; ++token) router.route(step, token, shares + token * experts);
    for (int64_t expert = 0; expert < experts; ++expert) {
      int64_t count = 0;
      for (int64_t token = 0; token < tokens; ++token) {
        if (!std::isnan(shares[token * experts + expert]))
          std::copy_n(step.open(from) + token * width, width, rows + width * count++);
      }
      if (count == 0) continue;
      up.apply<kIsQuantized>(step, expert, rows, count, hidden);
      for (int64_t row = 0; row < count; ++row)
        activation.apply(hidden + row * up.columns, inner, hidden + row * inner);
      down.apply<kIsQuantized>(step, expert, hidden, count, rows);
      for (int64_t token = 0, row = 0; token < tokens; ++token) {
        const float share = shares[token * experts + expert];
        if (!std::isnan(share))
          add_multiple(step.open(to) + token * width, share, rows + width * row++, width);
      }
    }
  });
}

}  // namespace

OPKILN_KERNEL(MsMoE, mix_experts<false>);
OPKILN_KERNEL(MsQMoE, mix_experts<true>);

}  // namespace opkiln
