// The microkernels of a matrix product, for float and integer arithmetic alike.
//
// A tile is 6 rows by 2 vectors: its 12 sums, 2 vectors of B and a broadcast of A fill AVX2's 16 registers,
// and 12 independent sums hide the latency of two FMA units. A last panel of one vector takes 12 rows for
// the same reason, and a lone row takes 4 panels. With 32 registers a tile takes two panels, which halves its
// broadcasts.
#pragma once

#include "base/extras.h"
#include "simd/gemm.h"
#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

inline constexpr int kPanelWidth = 2 * kLanes;
inline constexpr int kTileRows = 6;
inline constexpr int kBlockRows = 2 * kTileRows;
inline constexpr int kLoneRowPanels = 4;

// Narrower vectors leave no slot for a prefetch among a tile's instructions.
inline constexpr bool kLooksAhead = kLanes >= 16;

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

// A panel has `kWeightBytes` for each column of each word of its depth, and then `kTrailerRows` rows of a
// word for each column.
template <class Arithmetic>
constexpr int64_t panel_bytes(int64_t depth) {
  return (depth * Arithmetic::kWeightBytes + 4 * Arithmetic::kTrailerRows) * kPanelWidth;
}

// An Arithmetic derives from one of these, and adds load(weights, trailer) and what else it does otherwise.
struct FloatSums {
  using Vector = FloatVector;
  static constexpr bool kInteger = false;
  static constexpr int kWeightBytes = 4, kTrailerRows = 0;

  static HWY_INLINE Vector start(const Product& /*product*/, const char* /*trailer*/) {
    return Zero(Floats());
  }
  static HWY_INLINE Vector broadcast(const char* word) {
    return Set(Floats(), *reinterpret_cast<const float*>(word));
  }
  static HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) { return MulAdd(a, b, sum); }
  static HWY_INLINE Vector finish(Vector sum, const char* /*row_end*/, const char* /*trailer*/) {
    return sum;
  }
};

// A word holds two int16.
struct IntegerSums {
  using Vector = IntVector;
  static constexpr bool kInteger = true;
  static constexpr int kWeightBytes = 4, kTrailerRows = 0;

  static HWY_INLINE Vector start(const Product& /*product*/, const char* /*trailer*/) { return Zero(Ints()); }
  static HWY_INLINE Vector broadcast(const char* word) { return broadcast_word(word); }
  static HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) {
    return Add(sum, multiply_pairs(a, b));
  }
  static HWY_INLINE Vector finish(Vector sum, const char* /*row_end*/, const char* /*trailer*/) {
    return sum;
  }
};

// The weights that a tile asks the memory for while it computes: the first, and the bytes from one to the
// next.
struct Lookahead {
  uintptr_t address, step;
};

template <class Arithmetic, int kRows, int kVectors>
HWY_NOINLINE void multiply_tile(const Product& product, const char* const* starts, int64_t row, int64_t panel,
                                Lookahead ahead = {}) {
  constexpr int kPanels = (kVectors + 1) / 2;
  constexpr int kVectorBytes = kLanes * Arithmetic::kWeightBytes;
  const int64_t depth = product.runs * product.run_length;
  const char* b[kPanels];
  const char* trailers[kVectors];
  OPKILN_UNROLL
  for (int p = 0; p < kPanels; ++p) {
    b[p] = opened(product.b.as<const char>()) +
           (p == 0 ? panel : HWY_MIN(panel + p, panel_count(product.columns) - 1)) *
               panel_bytes<Arithmetic>(depth);
  }
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; ++v) trailers[v] = b[v / 2] + depth * 2 * kVectorBytes + v % 2 * 4 * kLanes;
  const char* a[kRows];
  typename Arithmetic::Vector sums[kVectors][kRows];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) a[r] = starts[r];
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const auto start = Arithmetic::start(product, trailers[v]);
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) sums[v][r] = start;
  }

  for (int64_t run = 0; run < product.runs; ++run) {
    int64_t offset = run_offset(product, run);
    for (const int64_t end = offset + 4 * product.run_length; offset != end; offset += 4) {
      typename Arithmetic::Vector weights[kVectors];
      OPKILN_UNROLL
      for (int v = 0; v < kVectors; ++v)
        weights[v] = Arithmetic::load(b[v / 2] + v % 2 * kVectorBytes, trailers[v]);
      if constexpr (kLooksAhead && kRows == kTileRows) {
        OPKILN_UNROLL
        for (int p = 0; p < kPanels; ++p) {
          // NOLINTNEXTLINE(*-no-int-to-ptr)
          __builtin_prefetch(
              reinterpret_cast<const void*>(ahead.address + p * panel_bytes<Arithmetic>(depth)), 0, 2);
        }
        ahead.address += ahead.step;
      }
      OPKILN_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const auto element = Arithmetic::broadcast(a[r] + offset);
        OPKILN_UNROLL
        for (int v = 0; v < kVectors; ++v)
          sums[v][r] = Arithmetic::add_product(sums[v][r], element, weights[v]);
      }
      OPKILN_UNROLL
      for (int p = 0; p < kPanels; ++p) b[p] += 2 * kVectorBytes;
    }
  }
  if (!Arithmetic::kInteger || product.has_row_ends) {
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      OPKILN_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[v][r] = Arithmetic::finish(sums[v][r], a[r] + 4 * depth, trailers[v]);
    }
  }

  const int rows = static_cast<int>(HWY_MIN(product.rows - row, kRows));
  const int64_t column = panel * kPanelWidth;
  if constexpr (kRows >= kTileRows && built_with(Extra::kFastPaths)) {
    const bool usual =
        is_common(product.epilogue) || (Arithmetic::kInteger && is_requantization(product.epilogue));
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
  constexpr bool kIsFast = built_with(Extra::kFastPaths);
  if (kIsFast && rows > kTileRows && product.columns - (last - 1) * kPanelWidth <= kLanes) {
    multiply_tile<Arithmetic, kBlockRows, 1>(product, starts, row, --last);
  }
  // The tiles that pass over these panels share the fetching of as many that follow them.
  const auto size = static_cast<uintptr_t>(panel_bytes<Arithmetic>(product.runs * product.run_length));
  const uintptr_t next = reinterpret_cast<uintptr_t>(opened(product.b)) + (last - first) * size;
  const uintptr_t step =
      HWY_MIN(64, kPanelWidth * Arithmetic::kWeightBytes / HWY_MAX(product.rows / kTileRows, 1) + 1);
  for (int r = 0; r < rows; r += kTileRows) {
    const uintptr_t share = next + (row + r) / kTileRows * step * product.runs * product.run_length;
    for (int64_t panel = first; panel < last; ++panel) {
      if (kIsFast && rows - r <= kTileRows / 2) {
        multiply_tile<Arithmetic, kTileRows / 2, 2>(product, starts + r, row + r, panel);
      } else if (kIsFast && kRegisters == 32 && panel + 1 < last) {
        multiply_tile<Arithmetic, kTileRows, 4>(product, starts + r, row + r, panel,
                                                {share + panel * size, step});
        ++panel;
      } else {
        multiply_tile<Arithmetic, kTileRows, 2>(product, starts + r, row + r, panel,
                                                {share + panel * size, step});
      }
    }
  }
}

// Splits a product into blocks whose panels stay in the second-level cache, and those between threads.
using BlockFunction = void (*)(const Product&, int64_t row, int64_t first_panel, int64_t last_panel);
void multiply_blocks(Step step, const Product& product, BlockFunction block);

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
