#include "ops/common/dynamic_quantization.h"

#include "base/vectorize.h"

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
  constexpr int kBlock = 32;
  float lows[kBlock] = {};
  float highs[kBlock] = {};
  int64_t done = 0;
  for (; done + kBlock <= count; done += kBlock) {
#pragma omp simd
    for (int i = 0; i < kBlock; ++i) {
      lows[i] = x[done + i] < lows[i] ? x[done + i] : lows[i];
      highs[i] = x[done + i] > highs[i] ? x[done + i] : highs[i];
    }
  }
  Range range = {0, 0};
  for (int i = 0; i < kBlock; ++i) range.include(lows[i], highs[i]);
  for (; done < count; ++done) range.include(x[done], x[done]);
  return range;
}

[[gnu::flatten]] void quantize(const float* x, int64_t count, float scale, int zero_point, uint8_t* y) {
  const auto low = static_cast<float>(-zero_point);
  vectorized(count, [=](int64_t i) { y[i] = round_within(x[i] / scale, low, low + 255) + zero_point; });
}

}  // namespace

void quantize_dynamically(Context& context, const Tensor& x, uint8_t* y, float* scale, uint8_t* zero_point) {
  const float* data = x.as<float>();
  const int64_t count = x.count();
  auto* parts = context.scratch<Range>(kParts);
  context.run_parallel(kParts, count / kParts / 4, [=](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) parts[i] = {0, 0};
    parts[first] = range_of(data + count * first / kParts, count * last / kParts - count * first / kParts);
  });
  context.run([=] {
    Range range = {0, 0};
    for (const Range& part : std::span(parts, kParts)) range.include(part.low, part.high);
    *scale = range.high == range.low ? 1 : (range.high - range.low) / 255;
    *zero_point = round_within(-range.low / *scale, 0, 255);
  });
  context.run_parallel(count, 1, [=](int64_t first, int64_t last) {
    quantize(data + first, last - first, *scale, *zero_point, y + first);
  });
}

}  // namespace opkiln
