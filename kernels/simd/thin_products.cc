#include "simd/thin_products.h"

#include <cstring>

#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

constexpr int kChains = 4;

// The columns are dense.
void multiply_by_dots(const float* row, const float* b, int64_t stride, int64_t depth, int64_t columns,
                      float* result) {
  const Floats d;
  const int64_t whole = depth / kLanes * kLanes;
  const auto rest = FirstN(d, depth - whole);
  for (int64_t first = 0; first < columns; first += kChains) {
    const float* from[kChains];
    FloatVector sums[kChains];
    OPKILN_UNROLL
    for (int i = 0; i < kChains; ++i) {
      from[i] = b + HWY_MIN(first + i, columns - 1) * stride;
      sums[i] =
          whole == depth ? Zero(d) : Mul(load_first(row + whole, rest), load_first(from[i] + whole, rest));
    }
    for (int64_t k = 0; k < whole; k += kLanes) {
      OPKILN_UNROLL
      for (int i = 0; i < kChains; ++i) {
        // The CPU's own prefetcher cannot follow several short rows in one page.
        if (kLanes >= 8) __builtin_prefetch(from[i] + k + 2 * kChains * stride);
        sums[i] = MulAdd(LoadU(d, row + k), LoadU(d, from[i] + k), sums[i]);
      }
    }
    float last[kChains];
    const bool fits = first + kChains <= columns;
    StoreU(totals_of(sums), hn::Full128<float>(), fits ? result + first : last);
    if (!fits) std::memcpy(result + first, last, (columns - first) * sizeof(float));
  }
}

// The rows are dense.
void multiply_by_sums(const float* row, const float* b, int64_t stride, int64_t depth, int64_t columns,
                      float* result) {
  const Floats d;
  // Long rows go a few at a time, so that the prefetcher can follow them all.
  const int64_t band = columns > 4 * kChains * kLanes ? 8 : depth;
  const int64_t whole = columns / (kChains * kLanes) * kChains * kLanes;
  std::memset(result, 0, whole * sizeof(float));
  for (int64_t top = 0; top < depth; top += band) {
    for (int64_t first = 0; first < whole; first += kChains * kLanes) {
      FloatVector sums[kChains];
      OPKILN_UNROLL
      for (int i = 0; i < kChains; ++i) sums[i] = LoadU(d, result + first + i * kLanes);
      for (int64_t k = top; k < HWY_MIN(top + band, depth); ++k) {
        OPKILN_UNROLL
        for (int i = 0; i < kChains; ++i)
          sums[i] = MulAdd(Set(d, row[k]), LoadU(d, b + k * stride + first + i * kLanes), sums[i]);
      }
      OPKILN_UNROLL
      for (int i = 0; i < kChains; ++i) StoreU(sums[i], d, result + first + i * kLanes);
    }
  }
  for (int64_t first = whole; first < columns; first += kLanes) {
    const int64_t count = HWY_MIN(columns - first, kLanes);
    const auto used = FirstN(d, count);
    FloatVector sum = Zero(d);
    for (int64_t k = 0; k < depth; ++k) {
      const float* from = b + k * stride + first;
      sum = MulAdd(Set(d, row[k]), count == kLanes ? LoadU(d, from) : load_first(from, used), sum);
    }
    HWY_ALIGN float lanes[kLanes];
    Store(sum, d, lanes);
    std::memcpy(result + first, lanes, count * sizeof(float));
  }
}

}  // namespace

void multiply_thinly(const float* row, const float* b, int64_t row_stride, int64_t column_stride,
                     int64_t depth, int64_t columns, float* result) {
  if (row_stride == 1) return multiply_by_dots(row, b, column_stride, depth, columns, result);
  multiply_by_sums(row, b, row_stride, depth, columns, result);
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
