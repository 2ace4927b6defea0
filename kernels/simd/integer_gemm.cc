#include "simd/integer_gemm.h"

#include "simd/panels.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

struct PairArithmetic : IntegerSums {
  static HWY_INLINE Vector load(const char* weights, const char* /*trailer*/) { return load_words(weights); }
};

}  // namespace

int64_t packed_integer_size(int64_t words, int64_t columns) {
  return panel_count(columns) * kPanelWidth * words;
}

void pack_integers(const ByteMatrix& b, int64_t first, int64_t count, int64_t words, int64_t columns,
                   float* packed) {
  const int sign = b.is_signed ? 128 : 0;
  for (int64_t column = 0; column < columns; column += kPanelWidth) {
    auto* panel = reinterpret_cast<int16_t*>(packed + column * words);
    const int64_t width = HWY_MIN(columns - column, kPanelWidth);
    for (int64_t k = 0; k < count; ++k) {
      int16_t* to = panel + (first + k) / 2 * 2 * kPanelWidth + (first + k) % 2;
      const uint8_t* from = b.data + k * b.row_stride + column * b.column_stride;
      for (int64_t n = 0; n < width; ++n) {
        to[2 * n] =
            static_cast<int16_t>((from[n * b.column_stride] ^ sign) - sign - b.zero_points[column + n]);
      }
    }
  }
}

void multiply_integers(Step step, const Product& product) { multiply_by<PairArithmetic>(step, product); }

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
