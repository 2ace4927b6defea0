#include "simd/block_quantized.h"

#include "simd/panels.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Each weight takes four instructions, so four sums hide the latency of an FMA.
constexpr int kVectors = 4;
constexpr int kWidth = kVectors * kLanes;

HWY_INLINE const float* first_block(const BlockQuantized& b, int64_t panel) {
  return reinterpret_cast<const float*>(opened(b.panels)) + panel * b.blocks * b.block_rows() * kWidth;
}

HWY_INLINE FloatVector zero_points(const BlockQuantized& b, const float* block, int vector) {
  if (b.has_zero_points) return LoadU(Floats(), block + kWidth + vector * kLanes);
  return Set(Floats(), static_cast<float>(1 << (b.bits - 1)));
}

// Calls `visit(k, vector, levels)` for each vector of each of a block's rows.
template <int kBits, class Visitor>
HWY_INLINE void for_each_level(const BlockQuantized& b, const float* block, const Visitor& visit) {
  constexpr int kPerWord = 32 / kBits;
  const IntVector mask = Set(Ints(), (1 << kBits) - 1);
  const float* words = block + b.header_rows() * kWidth;
  for (int64_t k = 0, end = b.block_size; k < end; k += kPerWord, words += kWidth) {
    IntVector rest[kVectors];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) rest[v] = BitCast(Ints(), LoadU(Floats(), words + v * kLanes));
#pragma GCC unroll 2
    for (int i = 0; i < kPerWord; ++i) {
      OPKILN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        visit(k + i, v, ConvertTo(Floats(), And(rest[v], mask)));
        rest[v] = hn::ShiftRight<kBits>(rest[v]);
      }
    }
  }
}

template <int kBits>
void multiply_row_as(const float* row, const float* block_sums, const BlockQuantized& b, int64_t panel,
                     float* result) {
  const Floats d;
  const float* block = first_block(b, panel);
  FloatVector totals[kVectors] = {Zero(d), Zero(d), Zero(d), Zero(d)};
  for (int64_t i = 0; i < b.blocks; ++i, row += b.block_size, block += b.block_rows() * kWidth) {
    FloatVector sums[kVectors];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[v] = Mul(zero_points(b, block, v), Set(d, -block_sums[i]));
    for_each_level<kBits>(b, block, [&](int64_t k, int v, FloatVector levels) HWY_ATTR {
      sums[v] = MulAdd(Set(d, row[k]), levels, sums[v]);
    });
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) totals[v] = MulAdd(sums[v], LoadU(d, block + v * kLanes), totals[v]);
  }
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; ++v) StoreU(totals[v], d, result + v * kLanes);
}

template <int kBits>
void expand_panel_as(const BlockQuantized& b, int64_t panel, float* packed) {
  static_assert(kWidth == 2 * kPanelWidth);
  const Floats d;
  const float* block = first_block(b, panel);
  const int64_t half = b.blocks * b.block_size * kPanelWidth;
  for (int64_t i = 0; i < b.blocks;
       ++i, packed += b.block_size * kPanelWidth, block += b.block_rows() * kWidth) {
    FloatVector scales[kVectors];
    FloatVector zeros[kVectors];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      scales[v] = LoadU(d, block + v * kLanes);
      zeros[v] = zero_points(b, block, v);
    }
    for_each_level<kBits>(b, block, [&](int64_t k, int v, FloatVector levels) HWY_ATTR {
      StoreU(Mul(Sub(levels, zeros[v]), scales[v]), d,
             packed + v / 2 * half + k * kPanelWidth + v % 2 * kLanes);
    });
  }
}

}  // namespace

int block_panel_width() { return kWidth; }

void multiply_row(Step /*step*/, const float* row, const float* block_sums, const BlockQuantized& b,
                  int64_t panel, float* result) {
  (b.bits == 2   ? multiply_row_as<2>
   : b.bits == 4 ? multiply_row_as<4>
                 : multiply_row_as<8>)(row, block_sums, b, panel, result);
}

void expand_panel(Step /*step*/, const BlockQuantized& b, int64_t panel, float* packed) {
  (b.bits == 2   ? expand_panel_as<2>
   : b.bits == 4 ? expand_panel_as<4>
                 : expand_panel_as<8>)(b, panel, packed);
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
