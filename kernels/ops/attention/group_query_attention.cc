// Causal attention over a cache in which each item of the batch has its own length.
#include <algorithm>

#include "ops/attention/attend.h"
#include "ops/attention/cache.h"
#include "ops/attention/rotary.h"
#include "ops/kernel.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr int kPastKeys = 3, kLastPositions = 5, kTotalLength = 6, kCosines = 7, kPositions = 9, kBias = 10,
              kSinks = 11, kKeyScales = 12;

std::string_view quantization_of(const model::Attributes& attributes, int part) {
  return attributes.get<std::string_view>(part == 0 ? "k_quant_type" : "v_quant_type", "NONE");
}

void classify(Verdict& verdict) {
  const model::Attributes& attributes = verdict.attributes;
  const auto window = attributes.get<int64_t>("local_window_size", -1);
  require(window < 0 || (window > 0 && attributes.flag("causal", true)),
          "a window that is empty or not causal");
  require(!attributes.flag("sliding_window_cache") || (window > 0 && verdict.has_input(kPastKeys)),
          "a sliding cache without a window or a past");
  const auto bits = attributes.get<int64_t>("kv_cache_bit_width", 0);
  for (const int part : {0, 1}) {
    const bool is_quantized = quantization_of(attributes, part) != "NONE";
    const ElementType type = verdict.input(kPastKeys + part).type;
    require(is_quantized == (bits != 0) && is_quantized == verdict.has_input(kKeyScales + part) &&
                (!is_quantized || verdict.has_input(kPastKeys + part)) &&
                (type == kUndefined || stored_as(type) == (bits == 8   ? kInt8
                                                           : bits == 4 ? kUint8
                                                                       : kFloat)),
            "a cache whose type, bit width, scales and quantisation do not agree");
  }
  if (verdict.has_input(1) && verdict.input(1).count == 0) verdict.needs_revision(2, "empty keys and values");
}

constexpr Declaration kMsGroupQueryAttention{
    .id = "MsGroupQueryAttention",
    .signature =
        "query key?:0 value?:0 past_key?:float|int8|uint8 past_value?:3 seqlens_k:int32 "
        "total_sequence_length "
        "cos_cache?:0 sin_cache?:0 position_ids?:int64 attention_bias?:0 head_sink?:0 k_scale?:float@2 "
        "v_scale?:float@2 q_norm_weight?:none k_norm_weight?:none query_seqlens?:none -> output "
        "present_key:3|0 "
        "present_value:3|0",
    .attributes = {"causal:1 causal:0@1 do_rotary:flag kv_num_heads!:int local_window_size:int "
                   "num_heads!:int rotary_interleaved:flag scale:float smooth_softmax:-1|0|1 softcap:float",
                   "k_quant_type:NONE|PER_TENSOR|PER_CHANNEL v_quant_type:NONE|PER_TENSOR|PER_CHANNEL "
                   "kv_cache_bit_width:0|4|8 qk_output:0 sliding_window_cache:0 sliding_window_cache:1@2",
                   "k_norm_epsilon:float q_norm_epsilon:float qk_norm_epsilon:float"},
    .arguments = {input(0, kSingles)},
    .classify = classify};

// Without inputs of their own, the heads of keys and values follow those of the queries.
Attention operands(Context& context) {
  const auto heads = context.attributes.required<int64_t>("num_heads");
  const auto key_heads = context.attributes.required<int64_t>("kv_num_heads");
  const View first = context.inputs.plain(0, kFloat).view();
  require(first.shape.rank() == 3 && Shape{heads, key_heads}.count() > 0,
          "it needs three axes, and some heads");
  if (context.inputs.has(1)) {
    return {.query = heads_of(first, heads),
            .key = heads_of(context.inputs.plain(1, kFloat).view(), key_heads),
            .value = heads_of(context.inputs.plain(2, kFloat).view(), key_heads)};
  }
  const View all = heads_of(first, heads + 2 * key_heads);
  return {.query = all.slice(1, 0, heads),
          .key = all.slice(1, heads, key_heads),
          .value = all.slice(1, heads + key_heads, key_heads)};
}

// Which tokens of a conversation the cache has, and where.
struct Lengths {
  // A cache that slides has only the newest tokens. When it is full, it drops all that are out of the window.
  int64_t held_of(int64_t tokens) const {
    const int64_t dropped = cached - window + 1;
    return window == 0 || tokens <= cached ? tokens
                                           : tokens - (tokens - cached + dropped - 1) / dropped * dropped;
  }

  int64_t total, cached, window;  // The last is 0 unless the cache slides.

  // For each item: the first query's position; the tokens that the past has dropped, and that it holds; and
  // among those and the fresh ones, the first query's place and the number of keys.
  Handle<int64_t> positions, dropped, held, pasts, counts;
};

// A prompt, whose tokens are all there are, starts at position 0 and may end in padding. A layer without keys
// of its own finds those of its queries in the past.
void find_lengths(Context& context, const Attention& attention, Lengths& lengths) {
  const int64_t batch = attention.query.shape[0], tokens = attention.query.shape[2];
  const Tensor& lasts = context.inputs.plain(kLastPositions, kInt32);
  require(lasts.count() == batch, "seqlens_k needs an element for each item of the batch");
  for (Handle<int64_t>* list :
       {&lengths.positions, &lengths.dropped, &lengths.held, &lengths.pasts, &lengths.counts})
    *list = context.memory.scratch<int64_t>(batch);
  context.steps.run([=, last = lasts.as<int32_t>(), has_keys = attention.key.shape[2] == tokens](Step step) {
    for (int64_t i = 0; i < batch; ++i) {
      const int64_t count = int64_t{step.open(last)[i]} + 1;
      const int64_t position = tokens == lengths.total ? 0 : count - tokens,
                    before = has_keys ? position : count;
      const int64_t held = lengths.held_of(before), dropped = before - held;
      require(count >= 0 && count <= std::max(lengths.total, lengths.cached) && position >= 0 &&
                  held <= lengths.cached && (lengths.window == 0 || count <= position + tokens),
              "an element of seqlens_k is out of range");
      step.open(lengths.positions)[i] = position;
      step.open(lengths.dropped)[i] = dropped;
      step.open(lengths.held)[i] = held;
      step.open(lengths.pasts)[i] = position - dropped;
      step.open(lengths.counts)[i] = count - dropped;
    }
  });
}

void rotate_operands(Context& context, Attention& attention, Source<int64_t> positions) {
  Rotation rotation = {.cosine_input = kCosines,
                       .features = 2 * context.inputs.plain(kCosines).shape.back(),
                       .interleaved = context.attributes.flag("rotary_interleaved"),
                       .positions = positions,
                       .item_stride = 1,
                       .consecutive = true};
  if (context.inputs.has(kPositions)) {
    rotation.item_stride = 0;
    use_position_input(context, kPositions, attention.query.shape, rotation);
  }
  for (View* heads : {&attention.query, &attention.key}) {
    const View turned =
        view_of(context.memory.temporary<float>(heads->shape.count()), sizeof(float), heads->shape);
    rotate(context, rotation, turned, *heads);
    *heads = turned;
  }
}

// `all` has the past's tokens and the fresh ones, of which `present` gets the newest.
void slide(Context& context, const View& present, const View& all, const Lengths& lengths) {
  const int64_t size = present.strides[2], heads = present.shape[1];
  context.steps.run_parallel(
      present.shape.count(0, 2), present.strides[1] / 16 + 1, [=](Step step, int64_t first, int64_t last) {
        for (int64_t head = first; head < last; ++head) {
          const int64_t count = step.open(lengths.counts)[head / heads];
          const int64_t kept = lengths.held_of(count + step.open(lengths.dropped)[head / heads]);
          char* to = step.open(present.data) + head * present.strides[1];
          std::memcpy(to, step.open(all.data) + head * all.strides[1] + (count - kept) * size, kept * size);
          std::memset(to + kept * size, 0, (lengths.cached - kept) * size);
        }
      });
}

// Makes the present keys, for part 0, or values. Returns those that the queries see, as floats.
View update_cache(Context& context, int part, View fresh, const Lengths& lengths) {
  const int64_t features = fresh.shape[3];
  CacheLevels levels = {static_cast<int>(context.attributes.get<int64_t>("kv_cache_bit_width", 0))};
  const ElementType type = context.inputs.info(context.inputs.has(kPastKeys) ? kPastKeys + part : 0).type;
  if (levels.bits != 0) {
    const Tensor& scales = context.inputs.plain(kKeyScales + part, kFloat);
    levels.scales = scales.as<float>();
    levels.is_per_channel = quantization_of(context.attributes, part) == "PER_CHANNEL";
    require(scales.count() == (levels.is_per_channel ? fresh.shape[1] * features : 1),
            "the scales do not fit the cache");
    fresh = levels.quantize(context, fresh);
  }
  const View past = past_of(context, kPastKeys + part,
                            levels.bits == 8   ? kInt8
                            : levels.bits == 4 ? kUint8
                                               : kFloat);
  Shape shape = fresh.shape;
  shape[2] = lengths.cached;
  if (past.data != nullptr) require_shape(context.inputs.info(kPastKeys + part), kPastKeys + part, shape);

  if (lengths.window == 0) shape[2] = std::max(lengths.total, lengths.cached);
  const View present = context.outputs.make(1 + part, type, shape).view();
  View all = present;
  if (lengths.window != 0) {
    shape[2] += fresh.shape[2];
    all = view_of(context.memory.temporary(shape.count(), present.element_size), present.element_size, shape);
  }
  write_tokens(context, all, past, fresh, lengths.held, /*clears=*/true);
  if (lengths.window != 0) slide(context, present, all, lengths);
  return levels.bits != 0 ? levels.dequantize(context, all, features, lengths.counts) : all;
}

// A bias has an entry for each token of the conversation, also for those that the cache has dropped.
View bias_of_held(Context& context, const View& given, const Lengths& lengths, const Shape& queries,
                  int64_t keys) {
  const int64_t length = given.shape.back();
  require(given.shape.rank() == 4, "the attention bias needs four axes");
  const View bias = given.broadcast_to({queries[0], given.shape[1], queries[2], length});
  const Shape shape = {queries[0], given.shape[1], queries[2], keys};
  const Handle<float> part = context.memory.temporary<float>(shape.count());
  context.steps.run([=](Step step) {
    for (int64_t row = 0; row < shape.count(0, 3); ++row) {
      const int64_t item = row / shape[2] / shape[1], dropped = step.open(lengths.dropped)[item];
      const int64_t count = step.open(lengths.counts)[item];
      require(dropped + count <= length, "the attention bias is shorter than the keys");
      const char* from = step.open(bias.data) + item * bias.strides[0] +
                         row / shape[2] % shape[1] * bias.strides[1] + row % shape[2] * bias.strides[2];
      std::memcpy(step.open(part) + row * keys, from + dropped * sizeof(float), count * sizeof(float));
    }
  });
  return view_of(part, sizeof(float), shape);
}

void group_query_attention(Context& context) {
  Lengths lengths = {.total = context.parameters.integer(kTotalLength),
                     .cached = context.inputs.has(kPastKeys) ? context.inputs.info(kPastKeys).shape[2] : 0};
  const auto window = context.attributes.get<int64_t>("local_window_size", -1);
  if (context.attributes.flag("sliding_window_cache")) lengths.window = window;
  require(lengths.window <= lengths.cached, "the cache is shorter than the window");
  require(context.inputs.has(kPastKeys) == context.inputs.has(kPastKeys + 1),
          "the past needs keys and values");
  Attention attention = operands(context);
  const Shape queries = attention.query.shape, keys = attention.key.shape;
  require(keys[0] == queries[0] && (keys[2] == queries[2] || keys[2] == 0) && attention.value.shape == keys &&
              lengths.total >= queries[2],
          "queries, keys, values and total_sequence_length do not fit");

  find_lengths(context, attention, lengths);
  attention.pasts = lengths.pasts;
  attention.key_counts = lengths.counts;
  if (context.attributes.flag("do_rotary")) rotate_operands(context, attention, lengths.positions);
  attention.key = update_cache(context, 0, attention.key, lengths);
  attention.value = update_cache(context, 1, attention.value, lengths);
  attention.scale = context.attributes.get<float>("scale", 0);
  attention.softcap = context.attributes.get<float>("softcap", 0);
  attention.causal = context.attributes.flag("causal", true);
  if (window > 0) attention.left_window = window - 1;
  if (context.inputs.has(kBias)) {
    const View bias = context.inputs.plain(kBias, kFloat).view();
    attention.biases[0] =
        lengths.window != 0 ? bias_of_held(context, bias, lengths, queries, attention.key.shape[2]) : bias;
  }
  attention.sinks = optional_floats(context, kSinks, {queries[1]});
  if (attention.sinks == nullptr && context.attributes.get<int64_t>("smooth_softmax", 0) == 1) {
    attention.sinks = context.memory.table<float>(queries[1]);
  }
  attend(context, attention, context.inputs.value(0).type, true);
}

}  // namespace

OPKILN_KERNEL(MsGroupQueryAttention, group_query_attention);

}  // namespace opkiln
