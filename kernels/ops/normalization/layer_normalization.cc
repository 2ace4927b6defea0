// Normalisations of each row: LayerNormalization, RMSNormalization, and ONNX Runtime's fusions of them.
#include "ops/kernel.h"
#include "ops/normalization/row_normalization.h"

namespace opkiln {
namespace {

constexpr TypeArgument kRows = input(0, kFloats);

void refuse_wide_statistics(Verdict& verdict) {
  require(verdict.attributes.get<int64_t>("stash_type", 1) != static_cast<int64_t>(kDouble) ||
              (!verdict.has_output(1) && !verdict.has_output(2)),
          "statistics of type double");
}

constexpr Declaration kLayerNormalization{
    .id = "LayerNormalization",
    .signature = "X scale:0 B?:0 -> Y:1 mean:stash_type|float inv_std_dev:stash_type|float",
    .attributes = {"axis:int epsilon:float stash_type:1|10|11|16"},
    .arguments = {kRows},
    .classify = refuse_wide_statistics};
constexpr Declaration kSimplifiedLayerNormalization{
    .id = "SimplifiedLayerNormalization",
    .signature = "X scale:0 -> Y:1 inv_std_var:stash_type|float",
    .attributes = {"axis:int epsilon:float stash_type:1|10|11|16"},
    .arguments = {kRows},
    .classify = refuse_wide_statistics};
constexpr Declaration kRMSNormalization{.id = "RMSNormalization",
                                        .since = 23,
                                        .signature = "X scale:0 -> Y:1",
                                        .attributes = {"axis:int epsilon:float stash_type:1|10|11|16"},
                                        .arguments = {kRows}};
constexpr Declaration kMsSkipLayerNormalization{
    .id = "MsSkipLayerNormalization",
    .signature = "input skip:0 gamma:0 beta?:0 bias?:0 -> output mean:float inv_std_var:float sum",
    .attributes = {"epsilon:float"},
    .arguments = {kRows}};
constexpr Declaration kMsSkipSimplifiedLayerNormalization{
    .id = "MsSkipSimplifiedLayerNormalization",
    .signature = "input skip:0 gamma:0 bias?:0 -> output mean:float inv_std_var:float sum",
    .attributes = {"epsilon:float"},
    .arguments = {kRows}};
constexpr Declaration kMsEmbedLayerNormalization{
    .id = "MsEmbedLayerNormalization",
    .signature =
        "input_ids:int32 segment_ids?:int32 word_embedding position_embedding:2 segment_embedding?:2 gamma:2 "
        "beta:2 mask?:int32 position_ids?:int32 -> output:2 mask_index:int32 sum:2",
    .attributes = {"epsilon:float mask_index_type:flag"},
    .arguments = {input(2, kSingles)}};

constexpr float kFusedEpsilon = 1e-12F;

using by_row::Normalization;
using by_row::Rows;

// Broadcasts an input to `x`, whose rows begin at `axis`. An absent one is zero.
Rows rows_of(Context& context, int index, const Tensor& x, int axis) {
  const int64_t size = x.shape.count(axis, x.rank());
  const int element_size = stored_size(x.type);
  if (x.count() == 0) return {};
  if (!context.inputs.has(index)) return {context.memory.table<char>(size * element_size), 0};
  const Tensor& given = context.inputs.plain(index, x.type);
  View source = given.view().broadcast_to(x.shape);
  bool varies = false;
  for (int i = 0; i < axis; ++i) varies |= source.strides[i] != 0;
  for (int i = 0; i < axis && !varies; ++i) source.shape[i] = 1;
  Rows rows = {given.data, varies ? size : 0};
  if (given.count() != source.shape.count()) {
    rows.data = context.memory.temporary(source.shape.count(), element_size);
    context.steps.copy(view_of(rows.data, element_size, source.shape), source);
  }
  return rows;
}

// `bias` is negative for the kinds that have none, which take no mean either.
Normalization normalization_of(Context& context, const Tensor& x, int axis, int scale, int bias,
                               float epsilon) {
  if (!context.inputs.has(scale)) fail("input %d is missing", scale);
  const int64_t size = x.shape.count(axis, x.rank());
  require(size > 0, "the normalised axes are empty");
  return {x.shape.count(0, axis),
          size,
          context.attributes.get<float>("epsilon", epsilon),
          bias >= 0,
          rows_of(context, scale, x, axis),
          rows_of(context, bias, x, axis)};
}

Handle<float> statistics_output(Context& context, int index, Shape shape, int axis) {
  if (!context.outputs.has(index)) return nullptr;
  const ElementType type = element_type(context.attributes.get<int64_t>("stash_type", 1));

  while (axis < shape.rank()) shape[axis++] = 1;
  return context.outputs.make(index, type, shape).as<float>();
}

template <const Declaration& kKernel, bool kCentered>
void normalize(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", -1));
  Normalization job = normalization_of(context, x, axis, 1, kCentered ? 2 : -1, 1e-5F);
  const Tensor& y = context.outputs.make_in_place(0, context.inputs.value(1).type, x.shape);
  if (kCentered) job.means = statistics_output(context, 1, x.shape, axis);
  job.inverse_deviations = statistics_output(context, kCentered ? 2 : 1, x.shape, axis);
  dispatch<enabled(kKernel)>(
      x.type, [&]<class T>() { job.record(context, x.as<T>(), y.as<T>(), [](Step, int64_t) {}); });
}

template <class T>
[[gnu::flatten]] void add_rows(const T* a, const T* b, const T* c, int64_t size, T* sum) {
  lanes::each<T>(0, size, [=](auto at) { at.store(sum, at.load(a) + at.load(b) + at.load(c)); });
}

template <const Declaration& kKernel, bool kCentered>
void skip_and_normalize(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const int axis = x.shape.axis(-1);
  require(context.inputs.has(1), "input 1 is missing");
  const Rows skip = rows_of(context, 1, x, axis);
  const Rows offset = rows_of(context, kCentered ? 4 : 3, x, axis);
  Normalization job = normalization_of(context, x, axis, 2, kCentered ? 3 : -1, kFusedEpsilon);
  const Tensor& y = context.outputs.make(0, x.type, x.shape);
  job.means = statistics_output(context, 1, x.shape, axis);
  job.inverse_deviations = statistics_output(context, 2, x.shape, axis);
  const Tensor& sum = context.outputs.has(3) ? context.outputs.make(3, x.type, x.shape) : y;
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() {
    job.record(context, sum.as<T>(), y.as<T>(),
               [=, from = x.as<T>(), to = sum.as<T>(), size = job.size](Step step, int64_t row) {
                 add_rows(step.open(from) + row * size, skip.row<T>(step, row), offset.row<T>(step, row),
                          size, step.open(to) + row * size);
               });
  });
}

// A table, and the row of it that each token takes.
struct Embedding {
  Source<float> table;
  Source<int32_t> ids;
  int64_t period, size;  // The ids repeat after `period` tokens.

  const float* of(Step step, int64_t token) const {
    return step.open(table) + step.open(ids)[token % period] * size;
  }
};

// Without ids, a token takes the row of its position.
Embedding embedding_of(Context& context, int table_index, int ids_index, const Shape& shape) {
  const Tensor& table = context.inputs.plain(table_index, kFloat);
  require(table.rank() == 2 && table.shape[1] == shape[2], "the embeddings must be matrices of one width");
  Embedding embedding = {table.as<float>(), nullptr, shape[1], shape[2]};
  if (context.inputs.has(ids_index)) {
    const Tensor& ids = context.inputs.plain(ids_index, kInt32);
    require(ids.shape == shape.slice(0, 2) || ids.shape == Shape{1, shape[1]}, "the ids differ in shape");
    embedding.ids = ids.as<int32_t>();
    embedding.period = ids.count();
  } else {
    auto* positions = context.memory.table<int32_t>(shape[1]);
    for (int64_t i = 0; i < shape[1]; ++i) positions[i] = static_cast<int32_t>(i);
    embedding.ids = positions;
  }
  context.steps.run([embedding, rows = table.shape[0]](Step step) {
    for (const int32_t id : std::span(step.open(embedding.ids), embedding.period)) {
      if (id < 0 || id >= rows) fail("id %d is out of range for %lld", id, static_cast<long long>(rows));
    }
  });
  return embedding;
}

void count_unmasked_tokens(Context& context, const Shape& tokens) {
  const Tensor& counts = context.outputs.make(1, kInt32, {tokens[0]});
  context.steps.clear(counts.view());
  if (!context.inputs.has(7)) return;
  const Tensor& mask = context.inputs.plain(7, kInt32);
  require(mask.shape == tokens, "the mask must have the shape of the ids");
  context.steps.run([y = counts.as<int32_t>(), x = mask.as<int32_t>(), count = mask.count(),
                     length = tokens[1]](Step step) {
    for (int64_t i = 0; i < count; ++i) step.open(y)[i / length] += step.open(x)[i] == 1;
  });
}

void embed_and_normalize(Context& context) {
  const Shape& tokens = context.inputs.plain(0).shape;
  const Tensor& vocabulary = context.inputs.plain(2);
  require(tokens.rank() == 2, "the ids must have two axes");
  const Shape shape = {tokens[0], tokens[1], vocabulary.shape.back()};
  const Tensor& y = context.outputs.make(0, vocabulary.type, shape);
  const Tensor& sum = context.outputs.has(2) ? context.outputs.make(2, y.type, shape) : y;
  count_unmasked_tokens(context, tokens);
  if (y.count() == 0) return;
  const Embedding words = embedding_of(context, 2, 0, shape);
  const Embedding positions = embedding_of(context, 3, 8, shape);
  const Embedding segments = context.inputs.has(1) ? embedding_of(context, 4, 1, shape)
                                                   : Embedding{context.memory.table<float>(shape[2]),
                                                               context.memory.table<int32_t>(1), 1, 0};
  normalization_of(context, y, 2, 5, 6, kFusedEpsilon)
      .record(context, sum.as<float>(), y.as<float>(), [=, to = sum.as<float>()](Step step, int64_t token) {
        add_rows(words.of(step, token), positions.of(step, token), segments.of(step, token), words.size,
                 step.open(to) + token * words.size);
      });
}

}  // namespace

OPKILN_KERNEL(LayerNormalization, normalize<kLayerNormalization, true>);
OPKILN_KERNEL(SimplifiedLayerNormalization, normalize<kSimplifiedLayerNormalization, false>);
OPKILN_KERNEL(RMSNormalization, normalize<kRMSNormalization, false>);
OPKILN_KERNEL(MsSkipLayerNormalization, skip_and_normalize<kMsSkipLayerNormalization, true>);
OPKILN_KERNEL(MsSkipSimplifiedLayerNormalization,
              skip_and_normalize<kMsSkipSimplifiedLayerNormalization, false>);
OPKILN_KERNEL(MsEmbedLayerNormalization, embed_and_normalize);

}  // namespace opkiln
