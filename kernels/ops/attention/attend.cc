#include "ops/attention/attend.h"

#include <algorithm>

#include "base/failure.h"
#include "base/vectorize.h"
#include "ops/shared/curves.h"
#include "ops/shared/float_rows.h"
#include "ops/shared/thread_memory.h"
#include "simd/gemm.h"
#include "simd/thin_products.h"

namespace opkiln {
namespace {

using curves::at_least;
using curves::at_most;
using Stage = Attention::Stage;

constexpr float kHidden = -std::numeric_limits<float>::infinity();

// Two of the product's blocks of rows.
constexpr int64_t kQueryBlock = 24;

// Rows of scores are padded to whole vectors, as a loop takes longer over its last few elements than over the
// rest.
int64_t in_whole_vectors(int64_t count) { return (count + simd::lanes() - 1) & -simd::lanes(); }
int64_t row_size(int64_t keys) { return in_whole_vectors(keys) + simd::lanes(); }

float* token(Step step, const View& view, int64_t item, int64_t head, int64_t index) {
  return reinterpret_cast<float*>(step.open(view.data) + item * view.strides[0] + head * view.strides[1] +
                                  index * view.strides[2]);
}

[[gnu::flatten]] void cap(float* row, float limit, int64_t count) {
  vectorized(count, [=, inverse = 1 / limit](int64_t i) { row[i] = limit * curves::tanh(row[i] * inverse); });
}

[[gnu::flatten]] void replace_marked(float* row, const float* marks, int64_t count) {
  vectorized(count, [=](int64_t i) {
    const float score = row[i], mark = marks[i];
    row[i] = mark != 0 ? mark : score;
  });
}

struct Job {
  Attention attention;
  View result, scores;
  int64_t key_group, value_group;  // Of query heads.
  int64_t parts;                   // Into which the queries of each head are cut, for threads to share.
  int64_t most_visible;
  int64_t packed_keys_size, packed_values_size;  // Zero if they are not packed.
};

// The work of one thread.
struct Heads : Job {
  Step step;
  const View &query = attention.query, &key = attention.key, &value = attention.value;

  int64_t visible(int64_t item) const {
    return attention.key_counts != nullptr ? at_most(step.open(attention.key_counts)[item], most_visible)
                                           : most_visible;
  }

  // Turns one query's products with `count` keys into weights.
  void weigh(float* row, int64_t count, int64_t item, int64_t head, int64_t index) const {
    const auto report = [&](Stage now) {
      if (scores.data == nullptr || attention.stage != now) return;
      std::memcpy(token(step, scores, item, head, index), row, count * sizeof(float));
    };
    const int64_t position =
        (attention.pasts != nullptr ? step.open(attention.pasts)[item] : attention.past) + index;
    const int64_t ahead = attention.causal ? 0 : at_most<int64_t>(attention.right_window, INT32_MAX);

    const int64_t end =
        ahead < 0 ? visible(item) : at_least<int64_t>(at_most(visible(item), position + ahead + 1), 0);
    const int64_t start =
        attention.left_window < 0
            ? 0
            : at_most(at_least<int64_t>(position - at_most(attention.left_window, position), 0), end);
    std::fill_n(row + count, in_whole_vectors(count) - count, 0.0F);
    if (attention.scale != 1) scale_row(row, attention.scale, in_whole_vectors(count));
    report(Stage::kScaled);
    if (attention.softcap > 0) cap(row, attention.softcap, count);
    report(Stage::kCapped);
    for (const View& bias : attention.biases) {
      if (bias.data == nullptr) continue;
      const float* terms = token(step, bias, item, head, index);
      const bool replaces = attention.first_bias_replaces && (&bias == attention.biases);
      replaces ? replace_marked(row, terms, end) : add_multiple(row, 1, terms, end);
    }
    for (int64_t i = 0; scores.data != nullptr && i < count; ++i) {
      if (i < start || i >= end) row[i] = kHidden;
    }
    report(Stage::kMasked);
    const float* sinks = step.open(attention.sinks);
    const int64_t padded = in_whole_vectors(end - start);
    std::fill(row + end, row + start + padded, kHidden);
    const bool sees = softmax_with_sink(row + start, padded, sinks != nullptr ? sinks[head] : kHidden);
    if (!sees && attention.zeroed == Attention::Zeroed::kNone)
      row[0] = std::numeric_limits<float>::quiet_NaN();
    if (attention.zeroed == Attention::Zeroed::kAll && std::isnan(row[0])) std::fill_n(row, count, 0.0F);
    if (start > 0) std::memset(row, 0, start * sizeof(float));
    if (end < count) std::memset(row + end, 0, (count - end) * sizeof(float));
    report(Stage::kNormalized);
  }

  void attend_unpacked(int64_t item, int64_t head, int64_t keys, float* row) const {
    const float* k = token(step, key, item, head / key_group, 0);
    const float* v = token(step, value, item, head / value_group, 0);
    for (int64_t index = 0; index < query.shape[2]; ++index) {
      const float* q = token(step, query, item, head, index);
      float* y = token(step, result, item, head, index);
      simd::multiply_thinly(q, k, key.strides[3] / 4, key.strides[2] / 4, key.shape[3], keys, row);
      weigh(row, keys, item, head, index);
      simd::multiply_thinly(row, v, value.strides[2] / 4, 1, visible(item), value.shape[3], y);
    }
  }

  void attend_packed(int64_t item, int64_t head, int64_t keys, int64_t part, bool packs,
                     float* memory) const {
    float* packed_values = memory + packed_keys_size;
    float* rows = packed_values + packed_values_size;
    const int64_t values = visible(item), stride = row_size(keys);
    if (packs) {
      std::memset(memory, 0, (rows - memory) * sizeof(float));
      simd::pack(token(step, key, item, head / key_group, 0), key.strides[3] / 4, key.strides[2] / 4, 0,
                 key.shape[3], key.shape[3], keys, memory);
      simd::pack(token(step, value, item, head / value_group, 0), value.strides[2] / 4, 1, 0, values, values,
                 value.shape[3], packed_values);
    }
    const int64_t end = query.shape[2] * (part + 1) / parts;
    for (int64_t first = query.shape[2] * part / parts; first < end; first += kQueryBlock) {
      const int64_t count = at_most(end - first, kQueryBlock);
      simd::multiply(step, {.a = token(step, query, item, head, first),
                            .rows = count,
                            .row_step = query.strides[2],
                            .run_length = key.shape[3],
                            .b = memory,
                            .columns = keys > simd::lanes() ? in_whole_vectors(keys) : keys,
                            .epilogue = {.result = rows, .row_stride = stride}});
      for (int64_t i = 0; i < count; ++i) weigh(rows + i * stride, keys, item, head, first + i);
      simd::multiply(step, {.a = rows,
                            .rows = count,
                            .row_step = 4 * stride,
                            .run_length = values,
                            .b = packed_values,
                            .columns = value.shape[3],
                            .epilogue = {.result = token(step, result, item, head, first),
                                         .row_stride = result.strides[2] / 4}});
    }
  }

  void attend(int64_t first, int64_t last, float* memory) const {
    for (int64_t i = first; i < last; ++i) {
      const int64_t item = i / parts / query.shape[1], head = i / parts % query.shape[1], part = i % parts;
      const int64_t keys = scores.data != nullptr ? key.shape[2] : visible(item);
      if (packed_keys_size == 0) {
        attend_unpacked(item, head, keys, memory + packed_values_size);
      } else {
        const bool is_new = part == 0 && (head % key_group == 0 || head % value_group == 0);
        attend_packed(item, head, keys, part, i == first || is_new, memory);
      }
    }
  }
};

}  // namespace

void attend(Context& context, const Attention& attention, ElementType type, bool joins_heads) {
  const Shape& q = attention.query.shape;
  const Shape& k = attention.key.shape;
  const Shape& v = attention.value.shape;
  if (k[0] != q[0] || k[1] == 0 || q[1] % k[1] != 0 || k[3] != q[3] || v.slice(0, 3) != k.slice(0, 3)) {
    fail("queries %s, keys %s and values %s do not fit", q.text().chars, k.text().chars, v.text().chars);
  }
  const Shape joined = {q[0], q[2], Shape{q[1], v[3]}.count()};
  const View result = heads_of(
      context.outputs.make(0, type, joins_heads ? joined : Shape{q[0], q[1], q[2], v[3]}).view(), q[1]);
  attend(context, attention, result,
         context.outputs.has(attention.scores_output)
             ? context.outputs.make(attention.scores_output, type, {q[0], q[1], q[2], k[2]}).view()
             : View{});
}

void attend(Context& context, const Attention& attention, const View& result, const View& scores) {
  const Shape& q = attention.query.shape;
  const Shape& k = attention.key.shape;
  const Shape& v = attention.value.shape;
  Job heads = {attention, result, scores, q[1] / k[1], q[1] / v[1], 1, k[2], 0, 0};
  for (View& bias : heads.attention.biases) {
    if (bias.data == nullptr) continue;
    require(bias.shape.back() <= k[2], "a mask is longer than the keys");
    heads.most_visible = at_most(heads.most_visible, bias.shape.back());
    bias = bias.broadcast_to({q[0], q[1], q[2], bias.shape.back()});
  }
  if (attention.scale == 0)
    heads.attention.scale = 1 / std::sqrt(static_cast<float>(at_least<int64_t>(q[3], 1)));
  if (q.count(0, 3) == 0) return;
  if (q[2] > simd::kMostThinRows) {
    heads.packed_keys_size = simd::packed_size(k[3], k[2]);
    heads.packed_values_size = simd::packed_size(v[2], v[3]);
    heads.parts = at_most<int64_t>(context.steps.threads(), q[2] / kQueryBlock + 1);
  }
  run_with_thread_memory<float>(
      context, q[0] * q[1] * heads.parts, q[2] / heads.parts * k[2] * (k[3] + v[3] + 32) / 8,
      heads.packed_keys_size + heads.packed_values_size + at_most(q[2], kQueryBlock) * row_size(k[2]),
      [heads](Step step, int64_t first, int64_t last, float* memory) {
        Heads{heads, step}.attend(first, last, memory);
      });
}

}  // namespace opkiln
