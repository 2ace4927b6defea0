// The microkernels of a matrix product, for float and integer arithmetic alike.
//
// A tile is 6 rows by 2 vectors: its 12 sums, 2 vectors of B and a broadcast of A fill AVX2's 16 registers,
// and 12 independent sums hide the latency of two FMA units. A last panel of one vector takes 12 rows for
// the same reason, and a lone row takes 4 panels, or 2 in a small library. With 32 registers a tile takes two
// panels, which halves its broadcasts, or the last one and a half.
#pragma once

#include "base/extras.h"
#include "simd/gemm.h"
#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {

inline constexpr int kPanelWidth = 2 * kLanes;
#if defined(__wasm__)
// Without a fused addition a product needs a register too, and V8 keeps two for itself and puts all loads
// first. Five rows would spill and take 1.7 times as long, and so would a lone row of four panels, 1.4 times.
inline constexpr int kTileRows = 4;
inline constexpr int kLoneRowPanels = 2;
#else
inline constexpr int kTileRows = 6;
inline constexpr int kLoneRowPanels = built_with(Extra::kFastPaths) ? 4 : 2;
#endif
inline constexpr int kBlockRows = 2 * kTileRows;

// Narrower vectors leave no slot for a prefetch among a tile's instructions.
inline constexpr bool kLooksAhead = kLanes >= 8;

HWY_INLINE int64_t panel_count(int64_t columns) { return (columns + kPanelWidth - 1) / kPanelWidth; }

// Rows past the end repeat the last one, and their sums are thrown away.
HWY_INLINE const char* row_start(const Product& product, int64_t row) {
  row = HWY_MIN(row, product.rows - 1);
  return static_cast<const char*>(product.a) +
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
// Its load, broadcast and add_product cover `kWords` of the depth, which that must divide.
struct FloatSums {
  using Vector = FloatVector;
  static constexpr bool kInteger = false, kTakesMatrices = false;
  static constexpr int kWeightBytes = 4, kTrailerRows = 0, kWords = 1;

  static HWY_INLINE Vector start(const Product& /*product*/, const char* /*trailer*/) {
    return Zero(Floats());
  }
  static HWY_INLINE Vector broadcast(const char* word) {
    return Set(Floats(), *reinterpret_cast<const float*>(word));
  }
  static HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) { return MulAdd(a, b, sum); }
  static HWY_INLINE Vector finish(Vector sum, const char* /*trailer*/) { return sum; }
};

// The sums of a tile, in memory: `height` for each vector of columns.
struct IntegerTile {
  IntVector* sums;
  int height, vectors;
  int64_t row, column;
  const char *const *starts, *const *trailers;  // Of each row of A, and for each vector.
};

// A word holds two int16. The tiles of all kinds of integers share the code that finishes them.
struct IntegerSums {
  using Vector = IntVector;
  static constexpr bool kInteger = true;
  // Its sums are so quick that a shallow tile must not pass them through memory, if they need no correction.
  static constexpr bool kIsQuick = false;
  static constexpr bool kTakesMatrices = false;  // An even number of rows goes through its add_matrices.
  static constexpr int kWeightBytes = 4, kTrailerRows = 0, kWords = 1;

  static HWY_INLINE Vector start(const Product& /*product*/, const char* /*trailer*/) { return Zero(Ints()); }
  static HWY_INLINE Vector broadcast(const char* word) { return broadcast_word(word); }
  static HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) {
    return Add(sum, multiply_pairs(a, b));
  }
  static void finish(const Product& product, const IntegerTile& tile);
};

// The weights that a tile asks the memory for while it computes: the first, and the bytes from one to the
// next.
struct Lookahead {
  uintptr_t address, step;
};

template <int kRows, int kVectors>
HWY_INLINE void finish_tile(const Product& product, const FloatVector (&sums)[kVectors][kRows], int64_t row,
                            int64_t column) {
  const int rows = static_cast<int>(HWY_MIN(product.rows - row, kRows));
  if constexpr (kRows >= kTileRows && built_with(Extra::kFastPaths)) {
    const int64_t in_last = product.columns - column - (kVectors - 1) * kLanes;
    if (rows == kRows && in_last >= (kHasMasks ? 0 : kLanes) && is_common(product.epilogue)) {
      OPKILN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        finish_whole_column(product.epilogue, sums[v], row, column + v * kLanes,
                            Columns(v + 1 < kVectors ? kLanes : in_last));
      }
      return;
    }
  }
  HWY_ALIGN float spilled[kVectors][kRows * kLanes];
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) Store(sums[v][r], Floats(), spilled[v] + r * kLanes);
  }
  for (int64_t v = 0, at = column; v < kVectors && at < product.columns; ++v, at += kLanes) {
    finish_column(product.epilogue, spilled[v], false, row, rows, at,
                  static_cast<int>(HWY_MIN(product.columns - at, kLanes)));
  }
}

// Arm multiplies by any lane of a register, so one load of A serves four words of the depth. An Arithmetic
// that can do so has add_lane<lane>(sum, a, b), in volatile assembly: the tile has no register to spare, and
// a compiler that may change the order spills.
template <class Arithmetic>
concept TakesLanes = requires(typename Arithmetic::Vector any) {
  Arithmetic::template add_lane<0>(any, any, any);
};

template <class Vector>
HWY_INLINE Vector load_in_order(const char* from, int64_t offset) {
  decltype(Vector().raw) raw;
  asm volatile("ldr %q0, [%1, %2]" : "=w"(raw) : "r"(from), "ri"(offset));
  return Vector(raw);
}

// Four words of the depth. The small cores do nothing out of order, so each vector is loaded while an earlier
// one is used.
template <class Arithmetic, int kLane = 0, int kRows, int kVectors, class Vector>
HWY_INLINE void add_lanes(Vector (&sums)[kVectors][kRows], Vector (&words)[kRows], const char* const* a,
                          int64_t offset, const char* const* b, Vector weights) {
  constexpr int kLead = 4;  // Rows of A that are loaded before the first multiplication.
  OPKILN_UNROLL
  for (int r = 0; r < (kLane == 0 ? kLead : 0); ++r) words[r] = load_in_order<Vector>(a[r], offset);
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const int lane = kLane + (v + 1) / kVectors, next = (v + 1) % kVectors;
    const int rows_to_load = kLane == 0 && v == 0 ? kRows - kLead : 0;
    const Vector now = weights;
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      if (r == rows_to_load && lane < kLanes)
        weights = load_in_order<Vector>(b[next / 2], (2 * lane + next % 2) * sizeof(Vector));
      sums[v][r] = Arithmetic::template add_lane<kLane>(sums[v][r], words[r], now);
      if (r < rows_to_load) words[kLead + r] = load_in_order<Vector>(a[kLead + r], offset);
    }
  }
  if constexpr (kLane + 1 < kLanes) add_lanes<Arithmetic, kLane + 1>(sums, words, a, offset, b, weights);
}

// The same for a lone row, which has registers to spare.
template <class Arithmetic, int kLane = 0, int kVectors, class Vector>
HWY_INLINE void add_lanes(Vector (&sums)[kVectors][1], Vector words, const char* const* b) {
  decltype(words.raw) weights[kVectors];
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; v += 2) {
    asm volatile("ldp %q0, %q1, [%2, %3]"
                 : "=w"(weights[v]), "=w"(weights[v + 1])
                 : "r"(b[v / 2]), "i"(2 * kLane * sizeof(Vector)));
  }
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; ++v)
    sums[v][0] = Arithmetic::template add_lane<kLane>(sums[v][0], words, Vector(weights[v]));
  if constexpr (kLane + 1 < kLanes) add_lanes<Arithmetic, kLane + 1>(sums, words, b);
}

template <class Arithmetic, int kRows, int kVectors>
HWY_NOINLINE void multiply_tile(const Product& product, const char* const* starts, int64_t row, int64_t panel,
                                Lookahead ahead) {
  constexpr int kPanels = (kVectors + 1) / 2, kWords = Arithmetic::kWords;
  constexpr int kVectorBytes = kLanes * Arithmetic::kWeightBytes;
  const int64_t depth = product.runs * product.run_length;
  const char* b[kPanels];
  const char* trailers[kVectors];
  OPKILN_UNROLL
  for (int p = 0; p < kPanels; ++p) {
    b[p] = reinterpret_cast<const char*>(product.b) +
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

  int64_t runs = product.runs;
  if constexpr (Arithmetic::kTakesMatrices && kRows % 2 == 0) {
    Arithmetic::add_matrices(product, a, b, sums);
    runs = 0;
  }
  for (int64_t run = 0; run < runs; ++run) {
    int64_t offset = run_offset(product, run);
    const int64_t end = offset + 4 * product.run_length;
    if constexpr (TakesLanes<Arithmetic> && (kRows == kTileRows || kRows == 1) &&
                  built_with(Extra::kFastPaths)) {
      for (const int64_t last = end - 4 * (product.run_length % kLanes); offset != last;
           offset += 4 * kLanes) {
        using Vector = typename Arithmetic::Vector;
        if constexpr (kRows == 1) {
          add_lanes<Arithmetic>(sums, load_in_order<Vector>(a[0], offset), b);
        } else {
          Vector words[kRows];
          add_lanes<Arithmetic>(sums, words, a, offset, b, load_in_order<Vector>(b[0], 0));
        }
        OPKILN_UNROLL
        for (int p = 0; p < kPanels; ++p) b[p] += kLanes * 2 * kVectorBytes;
      }
    }
    for (; offset != end; offset += 4 * kWords) {
      decltype(Arithmetic::load(nullptr, nullptr)) weights[kVectors];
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
        ahead.address += kWords * ahead.step;
      }
      OPKILN_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const auto element = Arithmetic::broadcast(a[r] + offset);
        OPKILN_UNROLL
        for (int v = 0; v < kVectors; ++v)
          sums[v][r] = Arithmetic::add_product(sums[v][r], element, weights[v]);
      }
      OPKILN_UNROLL
      for (int p = 0; p < kPanels; ++p) b[p] += kWords * 2 * kVectorBytes;
    }
  }
  if constexpr (Arithmetic::kInteger) {
    if constexpr (Arithmetic::kIsQuick && kRows == kTileRows && kVectors % 2 == 0 && kRegisters == 32 &&
                  built_with(Extra::kFastPaths)) {
      const int64_t column = panel * kPanelWidth;
      if (product.add_row_ends == nullptr && is_requantization(product.epilogue) &&
          row + kRows <= product.rows && column + kVectors * kLanes <= product.columns) {
        const Epilogue epilogue = product.epilogue;  // A store of bytes could change the original.
        const Bounds bounds = bounds_of(epilogue);
        OPKILN_UNROLL
        for (int v = 0; v < kVectors; ++v)
          requantize_column(epilogue, bounds, sums[v], row, column + v * kLanes);
        return;
      }
    }
    IntVector spilled[kVectors * kRows];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      OPKILN_UNROLL
      for (int r = 0; r < kRows; ++r) spilled[v * kRows + r] = sums[v][r];
    }
    Arithmetic::finish(product, {spilled, kRows, kVectors, row, panel * kPanelWidth, starts, trailers});
  } else {
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      OPKILN_UNROLL
      for (int r = 0; r < kRows; ++r) sums[v][r] = Arithmetic::finish(sums[v][r], trailers[v]);
    }
    finish_tile(product, sums, row, panel * kPanelWidth);
  }
}

// The tiles of one arithmetic. Those that a build has no use for are null.
struct Tiles {
  using Tile = void (*)(const Product&, const char* const* starts, int64_t row, int64_t panel,
                        Lookahead ahead);

  Tile usual, lone_row, low, tall, three_wide, wide;
  int weight_bytes, trailer_rows;
};

void multiply_tiles(Step step, const Product& product, const Tiles& tiles);

template <class Arithmetic>
void multiply_by(Step step, const Product& product) {
  Tiles tiles = {.usual = multiply_tile<Arithmetic, kTileRows, 2>,
                 .lone_row = multiply_tile<Arithmetic, 1, 2 * kLoneRowPanels>,
                 .weight_bytes = Arithmetic::kWeightBytes,
                 .trailer_rows = Arithmetic::kTrailerRows};
  if constexpr (built_with(Extra::kFastPaths)) {
    tiles.low = multiply_tile<Arithmetic, kTileRows / 2, 2>;
    tiles.tall = multiply_tile<Arithmetic, kBlockRows, 1>;
    if constexpr (kRegisters == 32) {
      tiles.three_wide = multiply_tile<Arithmetic, kTileRows, 3>;
      tiles.wide = multiply_tile<Arithmetic, kTileRows, 4>;
    }
  }
  multiply_tiles(step, product, tiles);
}

// Splits a product into blocks whose panels stay in the second-level cache, and those between threads. A
// block has up to kBlockRows rows.
using Block = FunctionRef<void(int64_t row, int64_t first_panel, int64_t last_panel)>;
void multiply_blocks(Step step, const Product& product, Block block);

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
