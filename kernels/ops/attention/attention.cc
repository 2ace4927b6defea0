// ONNX's own Attention.
#include "ops/attention/attend.h"

#include <limits>

#include "ops/kernel.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr Declaration kAttention{.id = "Attention", .since = 23, .arguments = {input(0, kSingles)}};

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

Source<int64_t> key_counts(Context& context, const Shape& keys) {
  if (!context.inputs.has(6)) return nullptr;
  const auto counts = shaped_input(context, 6, kInt64, {keys[0]}).as<int64_t>();
  context.steps.run([counts, batch = keys[0], most = keys[2]](Step step) {
    for (const int64_t count : std::span(step.open(counts), batch)) {
      require(count >= 0 && count <= most, "a key count is out of range");
    }
  });
  return counts;
}

void attention(Context& context) {
  const Tensor& q = context.inputs.plain(0, kFloat);
  const Tensor& v = context.inputs.plain(2, kFloat);
  const auto key_heads = context.attributes.get<int64_t>("kv_num_heads", 0);
  const auto stage = context.attributes.get<int64_t>("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode must be from 0 to 3");
  const View fresh_keys = heads_of(context.inputs.plain(1, kFloat).view(), key_heads);
  const View keys = extend_cache(context, 4, 1, q.type, fresh_keys);
  attend(context,
         {.query = heads_of(q.view(), context.attributes.get<int64_t>("q_num_heads", 0)),
          .key = keys,
          .value = extend_cache(context, 5, 2, v.type, heads_of(v.view(), key_heads)),
          .scale = context.attributes.get<float>("scale", 0),
          .softcap = context.attributes.get<float>("softcap", 0),
          .biases = {mask_bias(context, keys.shape[2])},
          .causal = context.attributes.flag("is_causal"),
          .past = keys.shape[2] - fresh_keys.shape[2],
          .key_counts = key_counts(context, keys.shape),
          .scores_output = 3,
          .stage = static_cast<Attention::Stage>(stage)},
         q.type, q.rank() == 3);
}

}  // namespace

OPKILN_KERNEL(Attention, attention);

}  // namespace opkiln
