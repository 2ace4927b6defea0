// Rotary embedding by three positions for each token: in time, height and width.
#include "ops/attention/heads.h"
#include "ops/kernel.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr Declaration kMsMRotaryEmbedding{
    .id = "MsMRotaryEmbedding",
    .signature = "input position_ids:int64 cos_cache:0 sin_cache:0 -> output",
    .attributes = {"interleaved:flag is_packed_batching:0 mrope_layout:0|1 mrope_section!:ints num_heads:int "
                   "rotary_embedding_dim:int scale:float"},
    .arguments = {input(0, kSingles)}};

// Which of the three positions turns each pair of features.
const uint8_t* streams_of(Context& context, int64_t pairs) {
  const std::span<const int64_t> sections = context.attributes.list<int64_t>("mrope_section");
  require(sections.size() == 3, "mrope_section must have three sizes");
  for (const int64_t size : sections)
    require(size >= 0 && size <= pairs, "mrope_section does not fit the features");
  const bool alternates = context.attributes.flag("mrope_layout");
  auto* streams = context.memory.table<uint8_t>(pairs);
  for (int64_t i = 0; i < pairs; ++i) {
    streams[i] = alternates                      ? (i / 3 < sections[i % 3] ? i % 3 : 0)
                 : i < sections[0]               ? 0
                 : i < sections[0] + sections[1] ? 1
                                                 : 2;
  }
  return streams;
}

void multimodal_rotary(Context& context) {
  const Tensor &x = context.inputs.plain(0, kFloat), &table = context.inputs.plain(2, kFloat);
  require(table.rank() == 2 && table.shape[1] > 0, "the cosines must be a matrix");
  const auto listed_heads = context.attributes.get<int64_t>("num_heads", 0);
  const int64_t heads = listed_heads != 0 ? listed_heads : x.shape.back() / (2 * table.shape[1]);
  const View from = heads_of(x.view(), heads);
  const auto listed_features = context.attributes.get<int64_t>("rotary_embedding_dim", 0);
  const int64_t pairs = (listed_features != 0 ? listed_features : from.shape[3]) / 2, batch = from.shape[0],
                tokens = from.shape[2];
  require(pairs >= 0 && pairs <= table.shape[1] && 2 * pairs <= from.shape[3],
          "the tables of cosines and sines do not fit the input");
  const Source<int64_t> positions = shaped_input(context, 1, kInt64, {3, batch, tokens}).as<int64_t>();
  const Source<float> sines = optional_floats(context, 3, table.shape);
  const View to = heads_of(context.outputs.make(0, x.type, x.shape).view(), heads);
  context.steps.copy(to, from);
  const auto turn = [=, streams = streams_of(context, pairs),
                     scale = context.attributes.get<float>("scale", 1),
                     is_interleaved = context.attributes.flag("interleaved")](Step step, int64_t first,
                                                                              int64_t last) {
    for (int64_t token = first; token < last; ++token) {
      for (int64_t i = 0; i < pairs; ++i) {
        const int64_t position = step.open(positions)[streams[i] * batch * tokens + token];
        require(position >= 0 && position < table.shape[0], "a position is out of range");
        const int64_t entry = position * table.shape[1] + i;
        const float cos = scale * step.open(table.as<float>())[entry], sin = scale * step.open(sines)[entry];
        char* head = step.open(to.data) + token / tokens * to.strides[0] + token % tokens * to.strides[2];
        for (int64_t left = to.shape[1]; left > 0; --left, head += to.strides[1]) {
          float& re = reinterpret_cast<float*>(head)[is_interleaved ? 2 * i : i];
          float& im = (&re)[is_interleaved ? 1 : pairs];
          const float turned = re * cos - im * sin;
          im = re * sin + im * cos;
          re = turned;
        }
      }
    }
  };
  context.steps.run_parallel(batch * tokens, 4 * pairs * to.shape[1] + 1, turn);
}

}  // namespace

OPKILN_KERNEL(MsMRotaryEmbedding, multimodal_rotary);

}  // namespace opkiln
