// The attention operators that ONNX Runtime's optimisers make of encoders: Attention and QAttention, which
// project their own input, and MultiHeadAttention.
#include <algorithm>

#include "base/vectorize.h"
#include "ops/attention/attend.h"
#include "ops/attention/cache.h"
#include "ops/kernel.h"
#include "ops/matrices/planned_product.h"
#include "ops/quantized/packed_bytes.h"
#include "ops/shared/float_rows.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr const char* kHeadAttributes =
    "mask_filter_value:float num_heads!:int scale:float unidirectional:flag";
constexpr const char* kProjectionAttributes =
    "do_rotary:0 past_present_share_buffer:0 qkv_hidden_sizes:ints rotary_embedding_dim:int";

template <int kMask>
void limit_mask(Verdict& verdict) {
  if (verdict.has_input(kMask)) verdict.limit(verdict.input(kMask).rank, 3, "a mask of 4 axes");
}

void refuse_packed_inputs(Verdict& verdict) {
  require(verdict.has_input(1) && verdict.has_input(2), "packed queries, keys or values");
  limit_mask<4>(verdict);
}

constexpr Declaration kMsAttention{.id = "MsAttention",
                                   .signature =
                                       "input weights:0 bias?:0 mask_index?:int32 past?:0 attention_bias?:0 "
                                       "past_sequence_length?:none -> output present",
                                   .attributes = {kHeadAttributes, kProjectionAttributes},
                                   .arguments = {input(0, kSingles)},
                                   .classify = limit_mask<3>};
constexpr Declaration kMsQAttention{
    .id = "MsQAttention",
    .signature =
        "input weight:int8|uint8 bias:float input_scale:float weight_scale:float mask_index?:int32 "
        "input_zero_point?:0 weight_zero_point?:1 past?:float -> output:3 present:3",
    .attributes = {kHeadAttributes, kProjectionAttributes},
    .arguments = {any_input(0, kBytes), any_input(1, kBytes)},
    .classify = limit_mask<5>};
constexpr Declaration kMsMultiHeadAttention{
    .id = "MsMultiHeadAttention",
    .signature =
        "query key?:0 value?:0 bias?:0 key_padding_mask?:int32 attention_bias?:0 past_key?:0 past_value?:0 "
        "past_sequence_length?:int32@2 cache_indirection?:none -> output present_key present_value qk",
    .attributes = {kHeadAttributes},
    .arguments = {input(0, kSingles)},
    .classify = refuse_packed_inputs};

// A mask of one axis has each item's end, and may then have each item's start. Others have a flag for each
// key.
View padding_bias(Context& context, int index, int64_t batch, int64_t keys) {
  if (!context.inputs.has(index)) return {};
  Tensor mask = context.inputs.plain(index, kInt32);
  const auto hidden = context.attributes.get<float>("mask_filter_value", -10000);
  if (mask.rank() != 1) {
    if (mask.rank() == 2 && mask.shape[1] == 1) return {};  // The same for all keys.
    require(mask.rank() <= 3 && mask.shape.back() == keys, "the mask does not fit the keys");
    while (mask.rank() < 4) mask.shape.insert(mask.rank() == 0 ? 0 : 1, 1);
    return bias_of_mask(context, mask, hidden);
  }
  const bool has_starts = mask.count() == 2 * batch;
  require(has_starts || mask.count() == batch, "the mask does not fit the keys");
  const Handle<float> bias = context.memory.temporary<float>(batch * keys);
  context.steps.run([=, bounds = mask.as<int32_t>()](Step step) {
    const int32_t* ends = step.open(bounds);
    float* row = step.open(bias);
    for (int64_t item = 0; item < batch; ++item, row += keys) {
      const int64_t start = has_starts ? ends[batch + item] : 0;
      for (int64_t i = 0; i < keys; ++i) row[i] = i >= start && i < ends[item] ? 0 : hidden;
    }
  });
  return view_of(bias, sizeof(float), {batch, 1, 1, keys});
}

// Adds the parts that all three operators share to queries, keys and values.
void finish(Context& context, Attention& attention, ElementType type, int mask_input, int bias_input) {
  const int64_t keys = attention.key.shape[2];
  attention.scale = context.attributes.get<float>("scale", 0);
  attention.causal = context.attributes.flag("unidirectional") && attention.query.shape[2] > 1;
  require(!attention.causal || attention.past + attention.query.shape[2] == keys,
          "unidirectional attention needs as many new keys as queries");
  attention.biases[0] = padding_bias(context, mask_input, attention.query.shape[0], keys);
  if (context.inputs.has(bias_input)) {
    attention.biases[1] = context.inputs.plain(bias_input, kFloat).view();
    require(attention.biases[1].shape.back() == keys, "the attention bias is not as long as the keys");
  }
  attend(context, attention, type, true);
}

// Memory for the product of input and weights: each token's query, key and value, side by side.
View projections(Context& context) {
  const Shape& x = context.inputs.info(0).shape;
  const Shape& weights = context.inputs.info(1).shape;
  require(x.rank() == 3 && weights.rank() == 2 && weights[0] == x[2], "the weights do not fit the input");
  const Shape shape = {x[0], x[1], weights[1]};
  return view_of(context.memory.temporary<float>(shape.count()), sizeof(float), shape);
}

Attention split_projections(Context& context, const View& all, ElementType type, int past_input) {
  const int64_t width = all.shape[2];
  Shape sizes = context.attributes.list<int64_t>("qkv_hidden_sizes");
  if (sizes.rank() == 0) sizes = Shape::filled(3, width / 3);
  require(sizes.rank() == 3 && sizes.count() > 0 && sizes[0] + sizes[1] + sizes[2] == width,
          "the weights do not split into those of queries, keys and values");
  const auto heads = context.attributes.required<int64_t>("num_heads");
  Attention attention = {.query = heads_of(all.slice(2, 0, sizes[0]), heads),
                         .key = heads_of(all.slice(2, sizes[0], sizes[1]), heads),
                         .value = heads_of(all.slice(2, sizes[0] + sizes[1], sizes[2]), heads)};
  if (!context.inputs.has(past_input) && !context.outputs.has(1)) return attention;

  // The past and the present each stack keys and values.
  require(sizes[1] == sizes[2], "a cache needs keys and values of one size");
  View past;
  if (context.inputs.has(past_input)) {
    past = context.inputs.plain(past_input, kFloat).view();
    require(past.shape.rank() == 5 && past.shape[0] == 2, "the past must stack keys and values");
    attention.past = past.shape[3];
  }
  Shape shape = attention.key.shape;
  shape[2] += attention.past;
  shape.insert(0, 2);
  const View present = context.outputs.make(1, type, shape).view();
  for (View* fresh : {&attention.key, &attention.value}) {
    const auto half = [&](View stack) {
      if (stack.data == nullptr) return stack;
      if (fresh == &attention.value) stack.data += stack.strides[0];
      stack.shape.erase(0);
      stack.strides.erase(0);
      return stack;
    };
    append_tokens(context, half(present), half(past), *fresh);
    *fresh = half(present);
  }
  return attention;
}

PlannedEpilogue biased_into(Context& context, const View& all) {
  return {
      .shift = optional_floats(context, 2, {all.shape[2]}), .result = all.data, .row_stride = all.shape[2]};
}

void self_attention(Context& context) {
  const View all = projections(context);
  const Tensor& x = context.inputs.plain(0, kFloat);
  const Tensor& weights = context.inputs.to_pack(1, kFloat);
  const int64_t depth = x.shape[2];
  const int64_t columns = all.shape[2];
  const PlannedProduct product = {
      .a = x.data,
      .rows = x.shape.count(0, 2),
      .row_step = 4 * depth,
      .run_length = depth,
      .b = context.memory.pack<float>(weights.constancy, simd::packed_size(depth, columns),
                                      [=, from = weights.as<float>()](Step step, float* to) {
                                        simd::pack(step.open(from), columns, 1, 0, depth, depth, columns, to);
                                      }),
      .columns = columns,
      .epilogue = biased_into(context, all)};
  context.steps.run([product](Step step) { simd::multiply(step, open(step, product)); });
  Attention attention = split_projections(context, all, x.type, 4);
  finish(context, attention, x.type, 3, 5);
}

// The input's scale and zero point change with every run, so they are not parameters.
void quantized_self_attention(Context& context) {
  const ByteColumns columns = read_byte_columns(context, 1, 4, 7);
  const View all = projections(context);
  const Tensor& x = context.inputs.plain(0);
  if (!kBytes.contains(x.type)) fail_excluded(x.type);
  const Tensor& scale = context.inputs.plain(3, kFloat);
  const Tensor* zero_point = context.inputs.has(6) ? &context.inputs.plain(6, x.type) : nullptr;
  require(scale.count() == 1 && (zero_point == nullptr || zero_point->count() == 1),
          "the input needs one scale and one zero point");
  const PackedBytes weights = pack_bytes(context, columns);
  const int64_t rows = x.shape.count(0, 2);
  const auto staged = context.memory.temporary<char>(Shape{rows, weights.row_bytes()}.count());
  const auto scales = context.memory.scratch<float>(weights.columns);
  PlannedEpilogue epilogue = biased_into(context, all);
  epilogue.scale = scales;
  context.steps.run([=, bytes = x.as<uint8_t>(), is_signed = x.type == kInt8, factor = scale.as<float>(),
                     zero = zero_point != nullptr ? *zero_point : Tensor()](Step step) {
    const auto level = static_cast<int>(zero.data != nullptr ? Contents(step, zero).integer(0) : 0);
    for (int64_t row = 0; row < rows; ++row)
      weights.stage(step.open(bytes) + row * weights.depth, is_signed, level,
                    step.open(staged) + row * weights.row_bytes());
    for (int64_t i = 0; i < weights.columns; ++i)
      step.open(scales)[i] = *step.open(factor) * weights.scales[i];
    weights.multiply(step, step.open(staged), rows, open(step, epilogue));
  });
  Attention attention = split_projections(context, all, scale.type, 8);
  finish(context, attention, scale.type, 5, -1);
}

// The query, key or value with its part of the bias, which starts at `offset`. One that is split into heads
// already has had its bias too.
View biased_heads(Context& context, int index, int64_t heads, int64_t offset) {
  const Tensor& x = context.inputs.plain(index, kFloat);
  const View split = heads_of(x.view(), heads);
  if (!context.inputs.has(3) || x.rank() == 4) return split;
  const Tensor& bias = context.inputs.plain(3, kFloat);
  const int64_t width = x.shape[2];
  require(offset + width <= bias.count(), "the bias is too short");
  const auto sums = context.memory.temporary<float>(x.count());
  context.steps.run(
      [=, rows = x.shape.count(0, 2), from = x.as<float>(), shift = bias.as<float>() + offset](Step step) {
        float* to = step.open(sums);
        std::memcpy(to, step.open(from), rows * width * sizeof(float));
        for (int64_t row = 0; row < rows; ++row) add_multiple(to + row * width, 1, step.open(shift), width);
      });
  return heads_of(view_of(sums, sizeof(float), x.shape), heads);
}

// A cache of a fixed size, of which `length` tokens are in use. Returns those and the fresh ones.
View fill_cache(Context& context, int part, ElementType type, const View& fresh, int64_t length) {
  const View past = past_of(context, 6 + part, kFloat);
  Shape shape = fresh.shape;
  shape[2] = past.shape[2];
  require(past.shape == shape, "the past does not fit the keys and values");
  require(length >= 0 && length <= shape[2] - fresh.shape[2], "past_sequence_length is out of range");
  const View present = context.outputs.make(1 + part, type, shape).view();
  auto* starts = context.memory.table<int64_t>(shape[0]);
  std::fill_n(starts, shape[0], length);
  write_tokens(context, present, past, fresh, starts, /*clears=*/false);
  return present.slice(2, 0, length + fresh.shape[2]);
}

void multi_head_attention(Context& context) {
  const bool has_length = context.inputs.has(6) && context.inputs.has(8);
  const int64_t length = has_length ? context.parameters.integer(8) : 0;
  const Tensor& q = context.inputs.plain(0);
  require(q.rank() == 3, "the queries need three axes");
  const auto heads = context.attributes.required<int64_t>("num_heads");
  const auto with_past = [&](int part, const View& fresh) {
    return has_length ? fill_cache(context, part, q.type, fresh, length)
                      : extend_cache(context, 6 + part, 1 + part, q.type, fresh);
  };
  const View keys = biased_heads(context, 1, heads, q.shape[2]);
  Attention attention = {.query = biased_heads(context, 0, heads, 0),
                         .key = with_past(0, keys),
                         .value = with_past(1, biased_heads(context, 2, heads, 2 * q.shape[2])),
                         .scores_output = 3,
                         .stage = Attention::Stage::kMasked};
  attention.past = attention.key.shape[2] - keys.shape[2];
  finish(context, attention, q.type, 4, 5);
}

}  // namespace

OPKILN_KERNEL(MsAttention, self_attention);
OPKILN_KERNEL(MsQAttention, quantized_self_attention);
OPKILN_KERNEL(MsMultiHeadAttention, multi_head_attention);

}  // namespace opkiln
