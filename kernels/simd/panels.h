// The microkernels of a matrix product, for float and integer arithmetic alike.
//
// A tile is 6 rows by 2 vectors: its 12 sums, 2 vectors of B and a broadcast of A fill AVX2's 16 registers,
// and 12 independent sums hide the latency of two FMA units. A last panel of one vector takes 12 rows for
// the same reason, and a lone row takes 4 panels.
#pragma once

#include "simd/gemm.h"
#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

inline constexpr int kPanelWidth = 2 * kLanes;
inline constexpr int kTileRows = 6;
inline constexpr int kBlockRows = 2 * kTileRows;
inline constexpr int kLoneRowPanels = 4;

HWY_INLINE int64_t panel_count(int64_t columns) { return (columns + kPanelWidth - 1) / kPanelWidth; }

// Rows past the end repeat the last one, and their sums are thrown away.
HWY_INLINE const char* row_start(const Product& product, int64_t row) {
  row = HWY_MIN(row, product.rows - 1);
  return static_cast<const char*>(opened(product.a)) +
         (product.row_offsets != nullptr ? product.row_offsets[row] : row * product.row_step);
}

HWY_INLINE int64_t run_offset(const Product& product, int64_t run) {
  return product.run_offsets != nullptr ? product.run_offsets[run] : 0;
}

// Arithmetic has a Vector of sums, zero(), broadcast(word), load(words) and add_product(sum, a, b).
template <class Arithmetic, int kRows, int kVectors>
HWY_NOINLINE void multiply_tile(const Product& product, const char* const* starts, int64_t row,
                                int64_t panel) {
  constexpr int kPanels = (kVectors + 1) / 2;
  const int64_t panel_words = product.runs * product.run_length * kPanelWidth;
  const float* b[kPanels];
  OPKILN_UNROLL
  for (int p = 0; p < kPanels; ++p) {
    b[p] = opened(product.b) +
           (p == 0 ? panel : HWY_MIN(panel + p, panel_count(product.columns) - 1)) * panel_words;
  }
  const char* a[kRows];
  typename Arithmetic::Vector sums[kVectors][kRows];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) {
    a[r] = starts[r];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[v][r] = Arithmetic::zero();
  }

  for (int64_t run = 0; run < product.runs; ++run) {
    int64_t offset = run_offset(product, run);
    for (const int64_t end = offset + 4 * product.run_length; offset != end; offset += 4) {
      typename Arithmetic::Vector weights[kVectors];
      OPKILN_UNROLL
      for (int v = 0; v < kVectors; ++v) weights[v] = Arithmetic::load(b[v / 2] + v % 2 * kLanes);
      OPKILN_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const auto element = Arithmetic::broadcast(a[r] + offset);
        OPKILN_UNROLL
        for (int v = 0; v < kVectors; ++v)
          sums[v][r] = Arithmetic::add_product(sums[v][r], element, weights[v]);
      }
      OPKILN_UNROLL
      for (int p = 0; p < kPanels; ++p) b[p] += kPanelWidth;
    }
  }

  const int rows = static_cast<int>(HWY_MIN(product.rows - row, kRows));
  const int64_t column = panel * kPanelWidth;
  if constexpr (kRows >= kTileRows) {
    const bool usual =
        Arithmetic::kInteger ? is_requantization(product.epilogue) : is_common(product.epilogue);
    if (rows == kRows && column + kVectors * kLanes <= product.columns && usual) {
      OPKILN_UNROLL
      for (int v = 0; v < kVectors; ++v)
        finish_whole_strip(product.epilogue, sums[v], row, column + v * kLanes);
      return;
    }
  }
  HWY_ALIGN float spilled[kVectors][kRows * kLanes];
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) Store(BitCast(Floats(), sums[v][r]), Floats(), spilled[v] + r * kLanes);
  }
  for (int64_t v = 0, at = column; v < kVectors && at < product.columns; ++v, at += kLanes) {
    finish_strip(product.epilogue, spilled[v], Arithmetic::kInteger, row, rows, at,
                 static_cast<int>(HWY_MIN(product.columns - at, kLanes)));
  }
}

// Up to kBlockRows rows, by the panels from `first` up to `last`.
template <class Arithmetic>
void multiply_block(const Product& product, int64_t row, int64_t first, int64_t last) {
  const char* starts[kBlockRows] = {row_start(product, row)};
  if (product.rows == 1) {
    for (int64_t panel = first; panel < last; panel += kLoneRowPanels) {
      multiply_tile<Arithmetic, 1, 2 * kLoneRowPanels>(product, starts, row, panel);
    }
    return;
  }
  for (int r = 1; r < kBlockRows; ++r) starts[r] = row_start(product, row + r);
  const int64_t rows = HWY_MIN(product.rows - row, kBlockRows);
  if (rows > kTileRows && product.columns - (last - 1) * kPanelWidth <= kLanes) {
    multiply_tile<Arithmetic, kBlockRows, 1>(product, starts, row, --last);
  }
  for (int r = 0; r < rows; r += kTileRows) {
    for (int64_t panel = first; panel < last; ++panel) {
      if (rows - r <= kTileRows / 2) {
        multiply_tile<Arithmetic, kTileRows / 2, 2>(product, starts + r, row + r, panel);
      } else {
        multiply_tile<Arithmetic, kTileRows, 2>(product, starts + r, row + r, panel);
      }
    }
  }
}

// Splits a product into blocks whose panels stay in the second-level cache, and those between threads.
using BlockFunction = void (*)(const Product&, int64_t row, int64_t first_panel, int64_t last_panel);
void multiply_blocks(Step step, const Product& product, BlockFunction block);

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
