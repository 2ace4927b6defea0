// Attention whose past is a matrix of fixed size: each token decays it and adds its key times its value.
#include <cmath>

#include "ops/attention/heads.h"
#include "ops/kernel.h"
#include "ops/shared/float_rows.h"
#include "ops/shared/shaped_input.h"
#include "ops/shared/thread_memory.h"

namespace opkiln {
namespace {

constexpr const char* kAttributes =
    "chunk_size:int kv_num_heads!:int q_num_heads!:int scale:float "
    "update_rule:gated_delta|gated|delta|linear";

constexpr Declaration kLinearAttention{
    .id = "LinearAttention",
    .since = 27,
    .signature =
        "query key:0 value:0 past_state?:0 decay?:0 beta?:0 -> output present_state:3|0 states:3|0@1",
    .attributes = {kAttributes, "v_num_heads:0 v_num_heads:int@1"},
    .arguments = {input(0, kSingles)}};
constexpr Declaration kMsLinearAttention{
    .id = "MsLinearAttention",
    .signature = "query key:0 value:0 past_state?:0 decay?:0 beta?:0 -> output present_state:3|0",
    .attributes = {kAttributes, "state_window:0"},
    .arguments = {input(0, kSingles)}};

// Views are [batch, head, token, feature]. `decay` and `rate` have no data if the rule has no use for them.
struct Scan {
  View query, key, value, decay, rate, result;
  Handle<float> states, history;  // The second, if it is wanted, takes the states after each token.
  float scale;

  void advance(Step step, int64_t item, int64_t head, int64_t token, float* state, float* change) const {
    const auto row = [&](const View& view, int64_t of_head) {
      return reinterpret_cast<float*>(step.open(view.data) + item * view.strides[0] +
                                      of_head * view.strides[1] + token * view.strides[2]);
    };
    const int64_t depth = key.shape[3];
    const int64_t size = value.shape[3];
    const float* k = row(key, head * key.shape[1] / value.shape[1]);
    std::memcpy(change, row(value, head), size * sizeof(float));
    float factor = 1;
    for (int64_t i = 0; i < depth; ++i) {
      if (decay.data != nullptr) {
        if (i == 0 || decay.strides[3] != 0) factor = std::exp(row(decay, head)[i]);
        scale_row(state + i * size, factor, size);
      }
      if (rate.data != nullptr) add_multiple(change, -k[i], state + i * size, size);
    }
    if (rate.data != nullptr) scale_row(change, *row(rate, head), size);
    for (int64_t i = 0; i < depth; ++i) add_multiple(state + i * size, k[i], change, size);

    const int64_t group = result.shape[1] / value.shape[1];
    for (int64_t reader = head * group; reader < (head + 1) * group; ++reader) {
      const float* q = row(query, reader * query.shape[1] / result.shape[1]);
      float* y = row(result, reader);
      std::memset(y, 0, size * sizeof(float));
      for (int64_t i = 0; i < depth; ++i) add_multiple(y, scale * q[i], state + i * size, size);
    }
  }

  void operator()(Step step, int64_t first, int64_t last, float* change) const {
    const int64_t heads = value.shape[1], tokens = key.shape[2], area = key.shape[3] * value.shape[3];
    for (int64_t i = first; i < last; ++i) {
      float* state = step.open(states) + i * area;
      for (int64_t token = 0; token < tokens; ++token) {
        advance(step, i / heads, i % heads, token, state, change);
        if (history == nullptr) continue;
        std::memcpy(step.open(history) + ((i / heads * tokens + token) * heads + i % heads) * area, state,
                    area * sizeof(float));
      }
    }
  }
};

View heads_input(Context& context, int index, int64_t heads) {
  const Tensor& tensor = context.inputs.plain(index, kFloat);
  if (tensor.rank() != 3) fail("input %d needs three axes", index);
  return heads_of(tensor.view(), heads);
}

void linear_attention(Context& context) {
  enum Rule { kGatedDelta, kGated, kDelta };
  const int rule = context.attributes.choice("update_rule");
  const auto key_heads = context.attributes.required<int64_t>("kv_num_heads");
  const auto own_heads = context.attributes.get<int64_t>("v_num_heads", 0);
  const int64_t heads = own_heads != 0 ? own_heads : key_heads;
  Scan scan = {.query = heads_input(context, 0, context.attributes.required<int64_t>("q_num_heads")),
               .key = heads_input(context, 1, key_heads),
               .value = heads_input(context, 2, heads),
               .scale = context.attributes.get<float>("scale", 0)};
  const Shape& q = scan.query.shape;
  const Shape k = {q[0], heads, q[2], q[3]};  // The keys, as each state sees them.
  const int64_t size = scan.value.shape[3];
  const int64_t readers = own_heads != 0 ? own_heads : q[1];
  require(readers % heads == 0 && heads % key_heads == 0 && (own_heads == 0 || q[1] == key_heads) &&
              scan.key.shape == Shape{q[0], key_heads, q[2], q[3]} &&
              scan.value.shape.slice(0, 3) == k.slice(0, 3),
          "queries, keys and values do not fit");
  if (rule == kGatedDelta || rule == kGated) scan.decay = heads_input(context, 4, heads).broadcast_to(k);
  if (rule == kGatedDelta || rule == kDelta) {
    scan.rate =
        heads_input(context, 5, context.inputs.plain(5).shape.back()).broadcast_to({k[0], heads, k[2], 1});
  }
  if (scan.scale == 0) scan.scale = 1 / std::sqrt(static_cast<float>(k[3]));

  const ElementType type = context.inputs.value(0).type;
  const Shape shape = {k[0], heads, k[3], size};
  const Tensor* past = context.inputs.has(3) ? &shaped_input(context, 3, kFloat, shape) : nullptr;
  const Tensor& state = context.outputs.make(1, past != nullptr ? past->type : type, shape);
  past != nullptr ? context.steps.copy(state.view(), past->view()) : context.steps.clear(state.view());
  scan.states = state.as<float>();
  scan.result =
      heads_of(context.outputs.make(0, type, {q[0], q[2], Shape{readers, size}.count()}).view(), readers);
  if (context.outputs.has(2))
    scan.history = context.outputs.make(2, state.type, {k[0], k[2], heads, k[3], size}).as<float>();
  if (size != 0) run_with_thread_memory<float>(context, k[0] * heads, k[2] * k[3] * size, size, scan);
}

}  // namespace

OPKILN_KERNEL(LinearAttention, linear_attention);
OPKILN_KERNEL(MsLinearAttention, linear_attention);

}  // namespace opkiln
