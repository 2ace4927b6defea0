#include <algorithm>

#include "ops/kernel.h"
#include "ops/shared/lanes.h"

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
};

// The boxes that a class has so far, with a row for each of their numbers.
struct KeptBoxes {
  static constexpr int kRows = 5;

  float* row(int index) const { return numbers + index * capacity; }

  void add(const Box& box) {
    const float all[kRows] = {box.low[0], box.low[1], box.high[0], box.high[1], box.area};
    for (int i = 0; i < kRows; ++i) row(i)[count] = all[i];
    ++count;
  }

  // The greatest intersection over the union with one of them.
  [[gnu::flatten]] float overlap(const Box& box) const {
    return lanes::fold<1>(count, 0.0F, lanes::kGreater, [&](auto at) {
      const auto shared = [&](int i) {
        const auto length = lanes::kLesser(at.splat(box.high[i]), at.load(row(2 + i))) -
                            lanes::kGreater(at.splat(box.low[i]), at.load(row(i)));
        return lanes::kGreater(length, at.splat(0.0F));
      };
      const auto common = shared(0) * shared(1);
      return common / (box.area + at.load(row(4)) - common);
    });
  }

  float* numbers;
  int64_t capacity, count = 0;
};

struct Candidate {
  float score;
  int64_t index;

  // Of equal scores, the first wins.
  bool operator<(const Candidate& other) const {
    return ((score < other.score) | ((score == other.score) & (index > other.index))) != 0;
  }
};

// Keeps those above a score, without a branch to mispredict, as a heap.
[[gnu::flatten]] Candidate* gather_candidates(const float* scores, int64_t count, bool filters, float least,
                                              Candidate* heap) {
  Candidate* end = heap;
  for (int64_t i = 0; i < count; ++i) {
    *end = {scores[i], i};
    end += static_cast<int>(filters ? scores[i] > least : !__builtin_isnan(scores[i]));
  }
  std::make_heap(heap, end);
  return end;
}

[[gnu::flatten]] int64_t take_best(Candidate* heap, Candidate* end) {
  std::pop_heap(heap, end);
  return end[-1].index;
}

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
  auto* numbers = step.open(context.memory.temporary<float>(KeptBoxes::kRows * count));
  List<Selected> selected;
  for (int64_t row = 0; limit > 0 && row < scores.shape[0] * classes; ++row) {
    const int64_t image = row / classes;
    Candidate* end =
        gather_candidates(step.open(scores.as<float>()) + row * count, count, filters, least, heap);
    for (KeptBoxes kept = {numbers, limit}; kept.count < limit && end != heap;) {
      const int64_t index = take_best(heap, end--);
      const Box box(step.open(boxes.as<float>()) + 4 * (image * count + index), centered);
      if (kept.overlap(box) > overlap) continue;
      kept.add(box);
      selected.push(context.memory.arena(), {image, row % classes, index});
    }
  }
  const Tensor& y = context.outputs.make(0, kInt64, {static_cast<int64_t>(selected.size()), 3});
  std::copy(selected.begin(), selected.end(), step.open(y.as<Selected>()));
}

}  // namespace

OPKILN_KERNEL(NonMaxSuppression, non_max_suppression);

}  // namespace opkiln
