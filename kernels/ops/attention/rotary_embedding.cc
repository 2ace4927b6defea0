#include "ops/attention/heads.h"
#include "ops/attention/rotary.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kRotaryEmbedding{
    .id = "RotaryEmbedding", .since = 23, .arguments = {input(0, kSingles)}};
constexpr Declaration kMsRotaryEmbedding{.id = "MsRotaryEmbedding", .arguments = {input(0, kSingles)}};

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
  require(!context.attributes.flag("is_packed_batching"), "is_packed_batching is not supported");
  require(context.attributes.get<float>("scale", 1) == 1, "a scale other than 1 is not supported");
  auto heads = context.attributes.get<int64_t>("num_heads", 0);
  const int64_t columns = context.inputs.plain(2).shape.back();
  if (heads == 0 && columns > 0) heads = context.inputs.plain(0).shape.back() / (2 * columns);
  embed(context, heads, 2, 1);
}

}  // namespace

OPKILN_KERNEL(RotaryEmbedding, rotary_embedding);
OPKILN_KERNEL(MsRotaryEmbedding, microsoft_rotary_embedding);

}  // namespace opkiln
