// Causal attention over a cache in which each item of the batch has its own length.
#include "ops/attention/attend.h"
#include "ops/attention/rotary.h"
#include "ops/kernel.h"
#include "ops/movement/views.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

void refuse_odd_windows(Verdict& verdict) {
  const auto window = verdict.attributes.get<int64_t>("local_window_size", -1);
  require(window < 0 || (window > 0 && verdict.attributes.flag("causal", true)),
          "a window that is empty or not causal");
}

constexpr Declaration kMsGroupQueryAttention{
    .id = "MsGroupQueryAttention",
    .signature =
        "query key?:0 value?:0 past_key?:float past_value?:float seqlens_k:int32 total_sequence_length "
        "cos_cache?:0 sin_cache?:0 position_ids?:int64 attention_bias?:0 head_sink?:0 k_scale?:none "
        "v_scale?:none q_norm_weight?:none k_norm_weight?:none query_seqlens?:none -> output present_key "
        "present_value",
    .attributes = {"causal:1 causal:0@1 do_rotary:flag kv_num_heads!:int local_window_size:int "
                   "num_heads!:int rotary_interleaved:flag scale:float smooth_softmax:-1|0|1 softcap:float",
                   "k_quant_type:NONE v_quant_type:NONE kv_cache_bit_width:0 qk_output:0 "
                   "sliding_window_cache:0",
                   "k_norm_epsilon:float q_norm_epsilon:float qk_norm_epsilon:float"},
    .arguments = {input(0, kSingles)},
    .classify = refuse_odd_windows};

constexpr int kPastKeys = 3, kLastPositions = 5, kTotalLength = 6, kCosines = 7, kPositions = 9, kBias = 10,
              kSinks = 11;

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

// A prompt, whose tokens are all there are, starts at position 0 and may end in padding.
void find_lengths(Context& context, Attention& attention, int64_t total, int64_t cached) {
  const int64_t batch = attention.query.shape[0];
  const int64_t tokens = attention.query.shape[2];
  const Tensor& lasts = context.inputs.plain(kLastPositions, kInt32);
  require(lasts.count() == batch, "seqlens_k needs an element for each item of the batch");
  const auto counts = context.memory.scratch<int64_t>(batch), pasts = context.memory.scratch<int64_t>(batch);
  context.steps.run([=, last = lasts.as<int32_t>(), room = total > cached ? total : cached](Step step) {
    for (int64_t i = 0; i < batch; ++i) {
      const int64_t count = step.open(counts)[i] = int64_t{step.open(last)[i]} + 1;
      const int64_t past = step.open(pasts)[i] = tokens == total ? 0 : count - tokens;
      require(count >= 0 && count <= room && past >= 0 && past <= cached,
              "an element of seqlens_k is out of range");
    }
  });
  attention.key_counts = counts;
  attention.pasts = pasts;
}

void rotate_operands(Context& context, Attention& attention) {
  Rotation rotation = {.cosine_input = kCosines,
                       .features = 2 * context.inputs.plain(kCosines).shape.back(),
                       .interleaved = context.attributes.flag("rotary_interleaved"),
                       .positions = attention.pasts,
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

// Each head's cache gets its past tokens, then the fresh ones, then zeros. A cache of a fixed size that came
// back from the last run is as ONNX Runtime's shared buffer: only the fresh tokens are written.
View update_cache(Context& context, int part, const View& fresh, Source<int64_t> pasts, int64_t cached,
                  int64_t room) {
  const int64_t heads = fresh.shape[1];
  const int64_t tokens = fresh.shape[2];
  const int64_t size = fresh.shape[3];
  const Source<float> past =
      optional_floats(context, kPastKeys + part, {fresh.shape[0], heads, cached, size});
  const Tensor& present = context.outputs.make_over(1 + part, kPastKeys + part, context.inputs.value(0).type,
                                                    {fresh.shape[0], heads, room, size});
  const bool in_place = present.as<const float>() == past;
  if (in_place) lengthen(context, present.view(), context.inputs.plain(kPastKeys + part).view(), 2);
  const Source<bool> came_back =
      in_place && room == cached ? context.inputs.came_back(kPastKeys + part) : nullptr;
  context.steps.run_parallel(
      fresh.shape.count(0, 2), (in_place ? tokens : room) * size / 4 + 1,
      [=, cache = present.as<float>()](Step step, int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i) {
          const int64_t before = step.open(pasts)[i / heads];
          const char* from =
              step.open(fresh.data) + i / heads * fresh.strides[0] + i % heads * fresh.strides[1];
          float* to = step.open(cache) + i * room * size;
          if (before > 0 && !in_place)
            std::memcpy(to, step.open(past) + i * cached * size, before * size * sizeof(float));
          to += before * size;
          for (int64_t token = 0; token < tokens; ++token, to += size, from += fresh.strides[2]) {
            std::memcpy(to, from, size * sizeof(float));
          }
          if (came_back != nullptr && *step.open(came_back)) continue;
          std::memset(to, 0, (room - before - tokens) * size * sizeof(float));
        }
      });
  return present.view();
}

void group_query_attention(Context& context) {
  const int64_t total = context.parameters.integer(kTotalLength);
  Attention attention = operands(context);
  const Shape queries = attention.query.shape;
  const int64_t cached = context.inputs.has(kPastKeys) ? context.inputs.plain(kPastKeys).shape[2] : 0;
  const int64_t room = total > cached ? total : cached;
  require(context.inputs.has(kPastKeys) == context.inputs.has(kPastKeys + 1),
          "the past needs keys and values");
  require(attention.key.shape[0] == queries[0] && attention.key.shape[2] == queries[2] &&
              attention.value.shape == attention.key.shape && total >= queries[2],
          "queries, keys, values and total_sequence_length do not fit");

  find_lengths(context, attention, total, cached);
  if (context.attributes.flag("do_rotary")) rotate_operands(context, attention);
  attention.key = update_cache(context, 0, attention.key, attention.pasts, cached, room);
  attention.value = update_cache(context, 1, attention.value, attention.pasts, cached, room);
  attention.scale = context.attributes.get<float>("scale", 0);
  attention.softcap = context.attributes.get<float>("softcap", 0);
  attention.causal = context.attributes.flag("causal", true);
  const auto window = context.attributes.get<int64_t>("local_window_size", -1);
  if (window > 0) attention.left_window = window - 1;
  if (context.inputs.has(kBias)) attention.biases[0] = context.inputs.plain(kBias, kFloat).view();
  attention.sinks = optional_floats(context, kSinks, {queries[1]});
  if (attention.sinks == nullptr && context.attributes.get<int64_t>("smooth_softmax", 0) == 1) {
    attention.sinks = context.memory.table<float>(queries[1]);
  }
  attend(context, attention, context.inputs.value(0).type, true);
}

}  // namespace

OPKILN_KERNEL(MsGroupQueryAttention, group_query_attention);

}  // namespace opkiln
