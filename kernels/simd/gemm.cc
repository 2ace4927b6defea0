#include "simd/gemm.h"

#include <cstring>

#include "simd/copy.h"
#include "simd/panels.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

struct FloatArithmetic : FloatSums {
  static HWY_INLINE Vector load(const char* weights, const char* /*trailer*/) { return load_floats(weights); }
#if defined(__aarch64__)
  template <int kLane>
  static HWY_INLINE Vector add_lane(Vector sum, Vector a, Vector b) {
    auto raw = sum.raw;
    asm volatile("fmla %0.4s, %1.4s, %2.s[%c3]" : "+w"(raw) : "w"(b.raw), "w"(a.raw), "n"(kLane));
    return Vector(raw);
  }
#endif
};

constexpr int kMostDotColumns = built_with(Extra::kFastPaths) ? kLanes / 4 : 0;
constexpr int kDotRows = 4;

// A dot product ends in adding up its lanes, which only so deep a one repays, for each column.
constexpr int kLeastDotDepth = 8;

void dot(const Product& product, const char* const* starts, const float* b, float* results) {
  const Floats d;
  const int64_t length = product.run_length;
  const int64_t whole = length / kLanes * kLanes;
  const auto rest = FirstN(d, length - whole);
  FloatVector sums[kDotRows] = {Zero(d), Zero(d), Zero(d), Zero(d)};
  for (int64_t run = 0; run < product.runs; ++run, b += length) {
    const int64_t offset = run_offset(product, run);
    const auto a = [&](int r, int64_t k) { return reinterpret_cast<const float*>(starts[r] + offset) + k; };
    for (int64_t k = 0; k < whole; k += kLanes) {
      OPKILN_UNROLL
      for (int r = 0; r < kDotRows; ++r) sums[r] = MulAdd(LoadU(d, a(r, k)), LoadU(d, b + k), sums[r]);
    }
    if (whole == length) continue;
    const FloatVector weights = load_first(b + whole, rest);
    OPKILN_UNROLL
    for (int r = 0; r < kDotRows; ++r) sums[r] = MulAdd(load_first(a(r, whole), rest), weights, sums[r]);
  }
  float totals[kDotRows];
  StoreU(totals_of(sums), hn::Full128<float>(), totals);
  OPKILN_UNROLL
  for (int r = 0; r < kDotRows; ++r) results[r * kLanes] = totals[r];
}

void multiply_by_dots(const Product& product, int64_t row) {
  const int rows = static_cast<int>(HWY_MIN(product.rows - row, kBlockRows));
  HWY_ALIGN float sums[kBlockRows * kLanes] = {};
  for (int first = 0; first < rows; first += kDotRows) {
    const char* starts[kDotRows];
    for (int r = 0; r < kDotRows; ++r) starts[r] = row_start(product, row + first + r);
    for (int64_t column = 0; column < product.columns; ++column) {
      dot(product, starts, product.b + column * product.runs * product.run_length,
          sums + first * kLanes + column);
    }
  }
  finish_column(product.epilogue, sums, false, row, rows, 0, static_cast<int>(product.columns));
}

}  // namespace

int lanes() { return kLanes; }

bool takes_dots(int64_t depth, int64_t columns) {
  return kMostDotColumns != 0 && columns <= kMostDotColumns && depth >= kLeastDotDepth * columns;
}

int64_t packed_size(int64_t depth, int64_t columns) {
  if (takes_dots(depth, columns)) return columns * HWY_MAX(depth, kLeastDotDepth * kPanelWidth);
  return panel_count(columns) * kPanelWidth * depth;
}

void pack(const float* b, int64_t row_stride, int64_t column_stride, int64_t first, int64_t count,
          int64_t depth, int64_t columns, float* packed) {
  const int64_t width = takes_dots(depth, columns) ? 1 : kPanelWidth;
  for (int64_t column = 0; column < columns; column += width) {
    auto* from = reinterpret_cast<char*>(const_cast<float*>(b + column * column_stride));
    auto* to = reinterpret_cast<char*>(packed + column * depth + first * width);
    copy_matrix(4, count, HWY_MIN(width, columns - column), {to, 4 * width, 4},
                {from, 4 * row_stride, 4 * column_stride});
  }
}

HWY_NOINLINE void multiply(Step step, const Product& product) {
  if (!takes_dots(product.runs * product.run_length, product.columns))
    return multiply_by<FloatArithmetic>(step, product);
  multiply_blocks(step, product, [&](int64_t row, int64_t, int64_t) { multiply_by_dots(product, row); });
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
