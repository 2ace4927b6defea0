// ONNX's own Attention.
#include "ops/attention/attend.h"

#include <limits>

#include "ops/kernel.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr int kKeyCounts = 6;

void classify(Verdict& verdict) {
  if (verdict.has_input(kKeyCounts) && verdict.attributes.flag("is_causal")) {
    verdict.needs_revision(1, "is_causal beside nonpad_kv_seqlen");
  }
}

constexpr Declaration kAttention{
    .id = "Attention",
    .since = 23,
    .signature =
        "Q K:float V:float attn_mask?:float|bool past_key?:float past_value?:float nonpad_kv_seqlen?:int64 "
        "-> Y present_key present_value:2 qk_matmul_output",
    .attributes = {"is_causal:flag kv_num_heads:int q_num_heads:int qk_matmul_output_mode:0|1|2|3 "
                   "scale:float softcap:float softmax_precision:1|10|11|16",
                   "left_window_size:-1 left_window_size:int@1 right_window_size:-1 right_window_size:int@1"},
    .arguments = {input(0, kSingles)},
    .classify = classify};

// From opset 24 on, a mask that is shorter than the keys hides the rest. Before, it is broadcast along them.
View mask_bias(Context& context, int64_t keys) {
  if (!context.inputs.has(3)) return {};
  const View bias =
      context.inputs.value(3).type == kBool
          ? bias_of_mask(context, context.inputs.plain(3), -std::numeric_limits<float>::infinity())
          : context.inputs.plain(3, kFloat).view();
  if (bias.shape.back() >= keys || (context.version >= 24 && bias.shape.rank() > 0)) return bias;
  const Shape shape = broadcast(bias.shape, {keys});
  const View whole = view_of(context.memory.temporary<float>(shape.count()), sizeof(float), shape);
  context.steps.copy(whole, bias);
  return whole;
}

// In a cache that the caller keeps, an item's queries are the last of its keys.
void count_keys(Context& context, Attention& attention) {
  const int64_t batch = attention.key.shape[0];
  const Source<int64_t> counts = shaped_input(context, kKeyCounts, kInt64, {batch}).as<int64_t>();
  const Handle<int64_t> pasts = context.memory.scratch<int64_t>(batch);
  context.steps.run([=, most = attention.key.shape[2], queries = attention.query.shape[2]](Step step) {
    for (int64_t i = 0; i < batch; ++i) {
      const int64_t count = step.open(counts)[i];
      require(count >= 0 && count <= most, "a key count is out of range");
      step.open(pasts)[i] = count - queries;
    }
  });
  attention.key_counts = counts;
  if (!context.inputs.has(4)) attention.pasts = pasts;
}

void attention(Context& context) {
  const Tensor& q = context.inputs.plain(0, kFloat);
  const Tensor& v = context.inputs.plain(2, kFloat);
  const auto key_heads = context.attributes.get<int64_t>("kv_num_heads", 0);
  const auto stage = context.attributes.get<int64_t>("qk_matmul_output_mode", 0);

  const View fresh_keys = heads_of(context.inputs.plain(1, kFloat).view(), key_heads);
  const View keys = extend_cache(context, 4, 1, q.type, fresh_keys);
  Attention job = {.query = heads_of(q.view(), context.attributes.get<int64_t>("q_num_heads", 0)),
                   .key = keys,
                   .value = extend_cache(context, 5, 2, v.type, heads_of(v.view(), key_heads)),
                   .scale = context.attributes.get<float>("scale", 0),
                   .softcap = context.attributes.get<float>("softcap", 0),
                   .biases = {mask_bias(context, keys.shape[2])},
                   .causal = context.attributes.flag("is_causal"),
                   .past = keys.shape[2] - fresh_keys.shape[2],

                   .left_window = context.attributes.get<int64_t>("left_window_size", -1),
                   .right_window = context.attributes.get<int64_t>("right_window_size", -1),
                   .scores_output = 3,
                   .stage = static_cast<Attention::Stage>(stage)};
  if (context.inputs.has(kKeyCounts)) count_keys(context, job);
  attend(context, job, q.type, q.rank() == 3);
}

}  // namespace

OPKILN_KERNEL(Attention, attention);

}  // namespace opkiln
