#include <algorithm>

#include "ops/kernel.h"

namespace opkiln {
namespace {

void require_single_limits(Verdict& verdict) {
  for (const int index : {2, 3, 4}) require(verdict.input(index).count <= 1, "a limit of several elements");
}

constexpr Declaration kNonMaxSuppression{.id = "NonMaxSuppression",
                                         .since = 10,
                                         .signature =
                                             "boxes:float scores:float max_output_boxes_per_class? "
                                             "iou_threshold? score_threshold? -> selected:int64",
                                         .attributes = {"center_point_box:flag"},
                                         .arguments = {input(0, kFloat)},
                                         .classify = require_single_limits};

struct Box {
  float low[2], high[2];
  float area;

  Box(const float* numbers, bool centered) {
    for (int i = 0; i < 2; ++i) {
      const float a = numbers[i], b = numbers[i + 2];
      low[i] = centered ? a - b / 2 : std::min(a, b);
      high[i] = centered ? a + b / 2 : std::max(a, b);
    }
    area = (high[0] - low[0]) * (high[1] - low[1]);
  }

  // Whether the intersection over the union exceeds `threshold`.
  [[gnu::flatten]] bool overlaps(const Box& other, float threshold) const {
    const auto shared = [&](int i) {
      return std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]);
    };
    const float common = std::max(shared(0), 0.0F) * std::max(shared(1), 0.0F);
    return common > 0 && common / (area + other.area - common) > threshold;
  }
};

struct Candidate {
  float score;
  int64_t index;

  // Of equal scores, the first wins.
  bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

struct Selected {
  int64_t image, category, box;
};

void non_max_suppression(Context& context) {
  const Step step = context.parameters.read_all();
  const Tensor& boxes = context.inputs.plain(0, kFloat);
  const Tensor& scores = context.inputs.plain(1, kFloat);
  require(scores.rank() == 3 && boxes.shape == Shape{scores.shape[0], scores.shape[2], 4},
          "boxes must be [batch, boxes, 4], and scores [batch, classes, boxes]");
  const int64_t classes = scores.shape[1], count = scores.shape[2];
  const int64_t limit = context.inputs.has(2) ? std::min(context.parameters.integer(2), count) : 0;
  const auto overlap = static_cast<float>(context.inputs.has(3) ? context.parameters.number(3) : 0);
  require(overlap >= 0 && overlap <= 1, "iou_threshold must be between 0 and 1");
  const bool filters = context.inputs.has(4);
  const auto least = static_cast<float>(filters ? context.parameters.number(4) : 0);
  const bool centered = context.attributes.flag("center_point_box");

  auto* heap = step.open(context.memory.temporary<Candidate>(count));
  auto* kept = step.open(context.memory.temporary<Box>(count));
  List<Selected> selected;
  for (int64_t row = 0; limit > 0 && row < scores.shape[0] * classes; ++row) {
    const int64_t image = row / classes;
    Candidate* end = heap;
    const float* row_scores = step.open(scores.as<float>()) + row * count;
    for (int64_t i = 0; i < count; ++i) {
      const float score = row_scores[i];
      if (filters ? score > least : !__builtin_isnan(score)) *end++ = {score, i};
    }
    std::make_heap(heap, end);
    for (int64_t found = 0; found < limit && end != heap;) {
      std::pop_heap(heap, end--);
      const Box box(step.open(boxes.as<float>()) + 4 * (image * count + end->index), centered);
      int64_t rival = 0;
      while (rival < found && !box.overlaps(kept[rival], overlap)) ++rival;
      if (rival < found) continue;
      kept[found++] = box;
      selected.push(context.memory.arena(), {image, row % classes, end->index});
    }
  }
  const Tensor& y = context.outputs.make(0, kInt64, {static_cast<int64_t>(selected.size()), 3});
  std::copy(selected.begin(), selected.end(), step.open(y.as<Selected>()));
}

}  // namespace

OPKILN_KERNEL(NonMaxSuppression, non_max_suppression);

}  // namespace opkiln
