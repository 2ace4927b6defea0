// Causal attention over a cache in which each item of the batch has its own length.
#include "ops/common/attention.h"
#include "ops/common/rotary.h"
#include "ops/common/shaped_input.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kMsGroupQueryAttention{.id = "MsGroupQueryAttention",
                                             .arguments = {input(0, kSingles)}};

constexpr int kPastKeys = 3, kLastPositions = 5, kTotalLength = 6, kCosines = 7, kPositions = 9, kBias = 10,
              kSinks = 11;

// Without inputs of their own, the heads of keys and values follow those of the queries.
Attention operands(Context& context) {
  const auto heads = context.required<int64_t>("num_heads");
  const auto key_heads = context.required<int64_t>("kv_num_heads");
  const View first = context.input(0, kFloat).view();
  require(first.shape.rank() == 3 && Shape{heads, key_heads}.count() > 0,
          "it needs three axes, and some heads");
  if (context.has_input(1)) {
    return {.query = heads_of(first, heads),
            .key = heads_of(context.input(1, kFloat).view(), key_heads),
            .value = heads_of(context.input(2, kFloat).view(), key_heads)};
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
  const Tensor& lasts = context.input(kLastPositions, kInt32);
  require(lasts.count() == batch, "seqlens_k needs an element for each item of the batch");
  auto* counts = context.scratch<int64_t>(batch);
  auto* pasts = context.scratch<int64_t>(batch);
  context.run([=, last = lasts.as<int32_t>(), room = total > cached ? total : cached] {
    for (int64_t i = 0; i < batch; ++i) {
      counts[i] = int64_t{last[i]} + 1;
      pasts[i] = tokens == total ? 0 : counts[i] - tokens;
      require(counts[i] >= 0 && counts[i] <= room && pasts[i] >= 0 && pasts[i] <= cached,
              "an element of seqlens_k is out of range");
    }
  });
  attention.key_counts = counts;
  attention.pasts = pasts;
}

void rotate_operands(Context& context, Attention& attention) {
  Rotation rotation = {.cosine_input = kCosines,
                       .features = 2 * context.input(kCosines).shape.back(),
                       .interleaved = context.flag("rotary_interleaved"),
                       .positions = attention.pasts,
                       .item_stride = 1,
                       .consecutive = true};
  if (context.has_input(kPositions)) {
    rotation.item_stride = 0;
    use_position_input(context, kPositions, attention.query.shape, rotation);
  }
  for (View* heads : {&attention.query, &attention.key}) {
    const View turned = view_of(context.temporary<float>(heads->shape.count()), sizeof(float), heads->shape);
    rotate(context, rotation, turned, *heads);
    *heads = turned;
  }
}

// Each head's cache gets its past tokens, then the fresh ones, then zeros.
View update_cache(Context& context, int part, const View& fresh, const int64_t* pasts, int64_t cached,
                  int64_t room) {
  const int64_t heads = fresh.shape[1];
  const int64_t tokens = fresh.shape[2];
  const int64_t size = fresh.shape[3];
  const float* past = optional_floats(context, kPastKeys + part, {fresh.shape[0], heads, cached, size});
  const Tensor& present =
      context.output(1 + part, context.value(0).type, {fresh.shape[0], heads, room, size});
  context.run_parallel(
      fresh.shape.count(0, 2), room * size / 4,
      [=, cache = present.as<float>()](int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i) {
          const int64_t before = pasts[i / heads];
          const char* from = fresh.data + i / heads * fresh.strides[0] + i % heads * fresh.strides[1];
          float* to = cache + i * room * size;
          if (before > 0) std::memcpy(to, past + i * cached * size, before * size * sizeof(float));
          to += before * size;
          for (int64_t token = 0; token < tokens; ++token, to += size, from += fresh.strides[2]) {
            std::memcpy(to, from, size * sizeof(float));
          }
          std::memset(to, 0, (room - before - tokens) * size * sizeof(float));
        }
      });
  return present.view();
}

void group_query_attention(Context& context) {
  const int64_t total = context.read_integer(kTotalLength);
  Attention attention = operands(context);
  const Shape queries = attention.query.shape;
  const int64_t cached = context.has_input(kPastKeys) ? context.input(kPastKeys).shape[2] : 0;
  const int64_t room = total > cached ? total : cached;
  require(context.has_input(kPastKeys) == context.has_input(kPastKeys + 1), "the past needs keys and values");
  require(attention.key.shape[0] == queries[0] && attention.key.shape[2] == queries[2] &&
              attention.value.shape == attention.key.shape && total >= queries[2],
          "queries, keys, values and total_sequence_length do not fit");
  require(context.get<int64_t>("qk_output", 0) == 0, "qk_output is not supported");
  context.choice("k_quant_type", "NONE");
  context.choice("v_quant_type", "NONE");

  find_lengths(context, attention, total, cached);
  if (context.flag("do_rotary")) rotate_operands(context, attention);
  attention.key = update_cache(context, 0, attention.key, attention.pasts, cached, room);
  attention.value = update_cache(context, 1, attention.value, attention.pasts, cached, room);
  attention.scale = context.get<float>("scale", 0);
  attention.softcap = context.get<float>("softcap", 0);
  attention.causal = true;
  attention.window = context.get<int64_t>("local_window_size", -1);
  if (context.has_input(kBias)) attention.biases[0] = context.input(kBias, kFloat).view();
  attention.sinks = optional_floats(context, kSinks, {queries[1]});
  if (attention.sinks == nullptr && context.get<int64_t>("smooth_softmax", 0) == 1) {
    attention.sinks = context.scratch<float>(queries[1]);
  }
  attend(context, attention, context.value(0).type, true);
}

}  // namespace

OPKILN_KERNEL(MsGroupQueryAttention, group_query_attention);

}  // namespace opkiln
