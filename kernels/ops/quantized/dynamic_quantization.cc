#include "ops/quantized/dynamic_quantization.h"

#include "ops/shared/lanes.h"
#include "simd/byte_levels.h"

namespace opkiln {
namespace {

// The range is found in this many parts, which threads can share.
constexpr int kParts = 8;

struct Range {
  float low, high;

  void include(float least, float most) {
    low = least < low ? least : low;
    high = most > high ? most : high;
  }
};

[[gnu::flatten]] Range range_of(const float* x, int64_t count) {
  using Place = lanes::At<lanes::Vector<float>>;
  constexpr int kCount = lanes::kCount<float>;
  auto low = Place::splat(0.0F), high = low, next_low = low, next_high = low;
  int64_t done = 0;
  for (; done + 2 * kCount <= count; done += 2 * kCount) {
    const auto some = Place{done}.load(x), next = Place{done + kCount}.load(x);
    low = lanes::kLesser(low, some);
    high = lanes::kGreater(high, some);
    next_low = lanes::kLesser(next_low, next);
    next_high = lanes::kGreater(next_high, next);
  }
  Range range = {lanes::across<float>(lanes::kLesser(low, next_low), lanes::kLesser),
                 lanes::across<float>(lanes::kGreater(high, next_high), lanes::kGreater)};
  for (; done < count; ++done) range.include(x[done], x[done]);
  return range;
}

}  // namespace

void quantize_dynamically(Context& context, const Tensor& x, Handle<uint8_t> y, Handle<float> scale,
                          Handle<uint8_t> zero_point) {
  const Source<float> data = x.as<float>();
  const int64_t count = x.count();
  const Handle<Range> ranges = context.memory.scratch<Range>(kParts);
  context.steps.run_parallel(kParts, count / kParts / 4, [=](Step step, int64_t first, int64_t last) {
    Range* parts = step.open(ranges);
    for (int64_t i = first; i < last; ++i) parts[i] = {0, 0};
    parts[first] =
        range_of(step.open(data) + count * first / kParts, count * last / kParts - count * first / kParts);
  });
  context.steps.run([=](Step step) {
    Range range = {0, 0};
    for (const Range& part : std::span(step.open(ranges), kParts)) range.include(part.low, part.high);
    const float size = range.high == range.low ? 1 : (range.high - range.low) / 255;
    *step.open(scale) = size;
    *step.open(zero_point) = round_within(-range.low / size, 0, 255);
  });
  context.steps.run_parallel(count, 1, [=](Step step, int64_t first, int64_t last) {
    simd::narrow_to_bytes(step.open(data) + first, last - first, {*step.open(scale), *step.open(zero_point)},
                          0, step.open(y) + first);
  });
}

}  // namespace opkiln
