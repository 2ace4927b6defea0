#include "ops/attention/cache.h"

#include <algorithm>
#include <cmath>

namespace opkiln {
namespace {

// `head` counts through the batch.
char* token_at(Step step, const View& view, int64_t head, int64_t token) {
  return step.open(view.data) + head / view.shape[1] * view.strides[0] +
         head % view.shape[1] * view.strides[1] + token * view.strides[2];
}

View temporary_like(Context& context, Shape shape, int64_t features, int element_size) {
  shape[3] = features;
  return view_of(context.memory.temporary(shape.count(), element_size), element_size, shape);
}

}  // namespace

void write_tokens(Context& context, const View& present, const View& past, const View& fresh,
                  Source<int64_t> starts, bool clears) {
  const int64_t heads = present.shape.count(0, 2), room = present.shape[2], tokens = fresh.shape[2];
  const int64_t cached = past.data != nullptr ? past.shape[2] : 0,
                size = present.shape[3] * present.element_size;
  if (present.shape.count() == 0) return;
  if (cached != 0) context.steps.describe_copy(present.slice(2, 0, cached), past);

  // In place, the fresh tokens may replace some of the input's, which a run that fails puts back.
  const int64_t most_saved = std::min(tokens, cached) * size;
  auto* saved = static_cast<char*>(context.memory.arena().allocate_uninitialized(heads, most_saved));
  const auto is_in_place = [to = present.data, from = past.data](Step step) {
    return step.open(to) == step.open(from);
  };
  const auto replaced_bytes = [=](int64_t start) {
    return std::clamp<int64_t>(cached - start, 0, tokens) * size;
  };
  context.steps.run_parallel(heads, (room - cached + tokens) * size / 16 + 1,
                             [=](Step step, int64_t first, int64_t last) {
                               for (int64_t head = first; head < last; ++head) {
                                 const int64_t start = step.open(starts)[head / present.shape[1]];
                                 char* to = token_at(step, present, head, start);
                                 if (is_in_place(step))
                                   std::memcpy(saved + head * most_saved, to, replaced_bytes(start));
                                 for (int64_t token = 0; token < tokens; ++token)
                                   std::memcpy(to + token * size, token_at(step, fresh, head, token), size);
                                 const int64_t end = std::max(start + tokens, is_in_place(step) ? cached : 0);
                                 if (clears)
                                   std::memset(token_at(step, present, head, end), 0, (room - end) * size);
                               }
                             });
  context.steps.on_failure([=](Step step) {
    for (int64_t head = 0; is_in_place(step) && head < heads; ++head) {
      const int64_t start = step.open(starts)[head / present.shape[1]];
      std::memcpy(token_at(step, present, head, start), saved + head * most_saved, replaced_bytes(start));
    }
  });
}

View CacheLevels::quantize(Context& context, const View& floats) const {
  const int64_t features = floats.shape[3];
  const View bytes = temporary_like(context, floats.shape, (features * bits + 7) / 8, 1);
  const auto convert = [=, *this](Step step, int64_t first, int64_t last) {
    const float most = bits == 8 ? 127 : 7;
    for (int64_t head = first; head < last; ++head) {
      const float* scale = step.open(scales) + (is_per_channel ? head % floats.shape[1] * features : 0);
      for (int64_t token = 0; token < floats.shape[2]; ++token) {
        const auto* from = reinterpret_cast<const float*>(token_at(step, floats, head, token));
        auto* to = reinterpret_cast<uint8_t*>(token_at(step, bytes, head, token));
        for (int64_t i = 0; i < features; ++i) {
          const float step_size = scale[is_per_channel ? i : 0];
          const float nearest = std::rint(from[i] * (step_size != 0 ? 1 / step_size : 0));
          const int level = static_cast<int>(std::max(nearest < most ? nearest : most, -most - 1));
          if (bits == 8) to[i] = static_cast<uint8_t>(level);
          if (bits == 4) to[i / 2] = i % 2 == 0 ? level + 8 : to[i / 2] | (level + 8) << 4;
        }
      }
    }
  };
  context.steps.run_parallel(floats.shape.count(0, 2), 4 * floats.shape[2] * features + 1, convert);
  return bytes;
}

View CacheLevels::dequantize(Context& context, const View& bytes, int64_t features,
                             Source<int64_t> counts) const {
  const View floats = temporary_like(context, bytes.shape, features, sizeof(float));
  const auto convert = [=, *this](Step step, int64_t first, int64_t last) {
    for (int64_t head = first; head < last; ++head) {
      const float* scale = step.open(scales) + (is_per_channel ? head % bytes.shape[1] * features : 0);
      for (int64_t token = 0; token < step.open(counts)[head / bytes.shape[1]]; ++token) {
        const auto* from = reinterpret_cast<const uint8_t*>(token_at(step, bytes, head, token));
        auto* to = reinterpret_cast<float*>(token_at(step, floats, head, token));
        for (int64_t i = 0; i < features; ++i) {
          const int level = bits == 8 ? static_cast<int8_t>(from[i]) : (from[i / 2] >> i % 2 * 4 & 15) - 8;
          to[i] = static_cast<float>(level) * scale[is_per_channel ? i : 0];
        }
      }
    }
  };
  context.steps.run_parallel(bytes.shape.count(0, 2), bytes.shape[2] * features + 1, convert);
  return floats;
}

}  // namespace opkiln
