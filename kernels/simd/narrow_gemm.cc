#include "simd/narrow_gemm.h"

#include "simd/copy.h"
#include "simd/panels.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

struct Halves : FloatSums {
  static constexpr int kWeightBytes = 2;

  static HWY_INLINE Vector load(const char* weights, const char* /*trailer*/) {
    const Floats d;
#if HWY_TARGET <= HWY_AVX2 || defined(__aarch64__)
    const hn::Rebind<hwy::float16_t, Floats> halves;
    return PromoteTo(d, LoadU(halves, reinterpret_cast<const hwy::float16_t*>(weights)));
#else
    // Highway's own conversion loses infinity here.
    const Ints ints;
    const auto half =
        PromoteTo(ints, LoadU(hn::Rebind<uint16_t, Ints>(), reinterpret_cast<const uint16_t*>(weights)));
    const IntVector magnitude = And(half, Set(ints, 0x7fff));
    const Vector normal = BitCast(d, Add(hn::ShiftLeft<13>(magnitude), Set(ints, (127 - 15) << 23)));
    const Vector finite = IfThenElse(RebindMask(d, Lt(magnitude, Set(ints, 0x400))),
                                     Mul(ConvertTo(d, magnitude), Set(d, 0x1p-24F)), normal);
    const IntVector special = IfThenElseZero(Gt(magnitude, Set(ints, 0x7bff)), Set(ints, 0x7f800000));
    return Or(finite, BitCast(d, Or(special, hn::ShiftLeft<16>(Xor(half, magnitude)))));
#endif
  }
};

// The trailer has the zero points, and then the scales.
struct Scaled : FloatSums {
  static constexpr int kWeightBytes = 1, kTrailerRows = 2;

  static HWY_INLINE Vector load(const char* weights, const char* trailer) {
    const auto bytes = LoadU(hn::Rebind<int8_t, Ints>(), reinterpret_cast<const int8_t*>(weights));
    return Sub(ConvertTo(Floats(), PromoteTo(Ints(), bytes)), load_floats(trailer));
  }
  static HWY_INLINE Vector finish(Vector sum, const char* trailer) {
    return Mul(sum, load_floats(trailer + 4 * kPanelWidth));
  }
};

}  // namespace

int64_t packed_half_size(int64_t depth, int64_t columns) {
  return panel_count(columns) * panel_bytes<Halves>(depth) / 4;
}

void pack_halves(const char* b, int64_t row_stride, int64_t column_stride, int64_t depth, int64_t columns,
                 float* packed) {
  for (int64_t column = 0; column < columns; column += kPanelWidth, packed += packed_half_size(depth, 1)) {
    copy_matrix(2, depth, HWY_MIN(kPanelWidth, columns - column),
                {reinterpret_cast<char*>(packed), 2 * kPanelWidth, 2},
                {const_cast<char*>(b) + 2 * column * column_stride, 2 * row_stride, 2 * column_stride});
  }
}

void multiply_halves(Step step, const Product& product) { multiply_by<Halves>(step, product); }

int64_t packed_scaled_size(int64_t depth, int64_t columns) {
  return panel_count(columns) * panel_bytes<Scaled>(depth) / 4;
}

void pack_scaled(const ByteMatrix& b, const float* scales, int64_t depth, int64_t columns, float* packed) {
  const int64_t stride = b.column_stride;
  const uint8_t flip = b.flip();
  for (int64_t column = 0; column < columns; column += kPanelWidth, packed += packed_scaled_size(depth, 1)) {
    const int64_t width = HWY_MIN(kPanelWidth, columns - column);
    auto* to = reinterpret_cast<uint8_t*>(packed);
    for (int64_t k = 0; k < depth; ++k, to += kPanelWidth) {
      const uint8_t* from = b.data + k * b.row_stride + column * stride;
      for (int64_t n = 0; n < width; ++n) to[n] = from[n * stride] ^ flip;
    }
    auto* trailer = reinterpret_cast<float*>(to);
    for (int64_t n = 0; n < width; ++n) {
      trailer[n] = static_cast<float>(b.signed_zero_point(column + n));
      trailer[kPanelWidth + n] = scales[column + n];
    }
  }
}

void multiply_scaled(Step step, const Product& product) { multiply_by<Scaled>(step, product); }

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
