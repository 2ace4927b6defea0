#include "ops/attention/heads.h"
#include "ops/attention/rotary.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

void require_pairs(Verdict& verdict) {
  require(verdict.attributes.get<int64_t>("rotary_embedding_dim", 0) % 2 == 0, "an odd rotary_embedding_dim");
}

void refuse_scaling(Verdict& verdict) {
  require_pairs(verdict);
  require(verdict.attributes.get<float>("scale", 1) == 1, "a scale other than 1");
}

constexpr Declaration kRotaryEmbedding{
    .id = "RotaryEmbedding",
    .since = 23,
    .signature = "X cos_cache:0 sin_cache:0 position_ids?:int64 -> Y",
    .attributes = {"interleaved:flag num_heads:int rotary_embedding_dim:int"},
    .arguments = {input(0, kSingles)},
    .classify = require_pairs};
constexpr Declaration kMsRotaryEmbedding{
    .id = "MsRotaryEmbedding",
    .signature = "input position_ids:int64 cos_cache:0 sin_cache:0 -> output",
    .attributes =
        {"interleaved:flag is_packed_batching:0 num_heads:int rotary_embedding_dim:int scale:float"},
    .arguments = {input(0, kSingles)},
    .classify = refuse_scaling};

void embed(Context& context, int64_t heads, int cosine_input, int position_input) {
  const Tensor& x = context.inputs.plain(0, kFloat);
  const View from = heads_of(x.view(), heads);
  const auto features = context.attributes.get<int64_t>("rotary_embedding_dim", 0);
  Rotation rotation = {cosine_input, features != 0 ? features : from.shape[3],
                       context.attributes.flag("interleaved")};
  if (context.inputs.has(position_input)) use_position_input(context, position_input, from.shape, rotation);
  rotate(context, rotation, heads_of(context.outputs.make(0, x.type, x.shape).view(), heads), from);
}

void rotary_embedding(Context& context) {
  embed(context, context.attributes.get<int64_t>("num_heads", 0), 1, 3);
}

// Without num_heads, a head has two features for each column of the tables.
void microsoft_rotary_embedding(Context& context) {
  auto heads = context.attributes.get<int64_t>("num_heads", 0);
  const int64_t columns = context.inputs.plain(2).shape.back();
  if (heads == 0 && columns > 0) heads = context.inputs.plain(0).shape.back() / (2 * columns);
  embed(context, heads, 2, 1);
}

}  // namespace

OPKILN_KERNEL(RotaryEmbedding, rotary_embedding);
OPKILN_KERNEL(MsRotaryEmbedding, microsoft_rotary_embedding);

}  // namespace opkiln
