#include "simd/panels.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Under half of the smallest second-level caches in use, which also hold rows of A and of the result.
constexpr int64_t kBlockBytes = 192 << 10;

// With fewer blocks than this for each thread, one thread finishes well before another.
constexpr int64_t kBlocksPerThread = 8;

int64_t divided_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// row_start() for a whole block, in loops that become a few vector instructions.
HWY_INLINE void find_starts(const Product& product, int64_t row, const char* (&starts)[kBlockRows]) {
  if (const int64_t* offsets = product.row_offsets) {
    const char* a = static_cast<const char*>(product.a);
    OPKILN_UNROLL
    for (int r = 0; r < kBlockRows; ++r) starts[r] = a + offsets[row + r];
  } else {
    OPKILN_UNROLL
    for (int r = 1; r < kBlockRows; ++r) starts[r] = starts[r - 1] + product.row_step;
  }
}

}  // namespace

void IntegerSums::finish(const Product& product, const IntegerTile& tile) {
  const Floats d;
  const Epilogue epilogue =
      product.epilogue;  // A store of bytes could change the original, for all the compiler knows.
  const int rows = static_cast<int>(HWY_MIN(product.rows - tile.row, tile.height));
  const int64_t end = HWY_MIN(product.columns, tile.column + tile.vectors * kLanes),
                stride = epilogue.row_stride;
  const bool to_floats = epilogue.type == kFloat;
  const bool is_usual = built_with(Extra::kFastPaths) && (to_floats || is_requantization(epilogue));
  const auto [low, high] = bounds_of(epilogue);
  const IntVector* sums = tile.sums;
  for (int64_t column = tile.column; column < end; column += kLanes, sums += tile.height) {
    if (!is_usual || column + kLanes > end) {
      finish_column(product.epilogue, sums, true, tile.row, rows, column,
                    static_cast<int>(HWY_MIN(end - column, kLanes)));
      continue;
    }
    const IntVector bias =
        epilogue.integer_bias != nullptr ? load_words(epilogue.integer_bias + column) : Zero(Ints());
    const FloatVector scale = epilogue.scale != nullptr ? load_floats(epilogue.scale + column) : Set(d, 1);
    const FloatVector shift = epilogue.shift != nullptr ? load_floats(epilogue.shift + column) : Zero(d);
    const auto real = [&](int r) HWY_ATTR { return MulAdd(ConvertTo(d, Add(sums[r], bias)), scale, shift); };
    int64_t at = tile.row * stride + column;
    if (to_floats) {
      for (int r = 0; r < rows; ++r, at += stride) {
        FloatVector y = real(r);
        if (epilogue.residual != nullptr) y = Add(y, load_floats(epilogue.residual + at));
        if (epilogue.slope != nullptr) y = leak(y, load_floats(epilogue.slope + column));
        StoreU(clamp(y, low, high), d, static_cast<float*>(epilogue.result) + at);
      }
    } else {
      for (int r = 0; r < rows; ++r, at += stride)
        StoreU(to_bytes(epilogue, clamp(real(r), low, high)), Bytes(),
               static_cast<uint8_t*>(epilogue.result) + at);
    }
  }
}

void multiply_blocks(Step step, const Product& product, Block block) {
  if (product.rows == 0 || product.columns == 0) return;
  const int64_t depth = product.runs * product.run_length;
  const int64_t panels = panel_count(product.columns);
  const int64_t row_blocks = divided_up(product.rows, kBlockRows);
  const bool shared = step.threads() > 1;
  const auto run_block = [&](int64_t row, int64_t first, int64_t last) __attribute__((noinline)) {
    block(row, first, last);
    if (product.epilogue.curve.map == nullptr) return;
    apply_curve(product.epilogue, row, HWY_MIN(product.rows - row, kBlockRows), first * kPanelWidth,
                HWY_MIN(last * kPanelWidth, product.columns) - first * kPanelWidth);
  };
  // A few rows take as long as these, since they wait for the weights.
  const int64_t costly_rows = HWY_MAX(HWY_MIN(product.rows, kBlockRows), 4);
  if (row_blocks == 1 && (!shared || 2 * costly_rows * panels * depth < Step::kLeastSharedCost))
    return run_block(0, 0, panels);

  int64_t column_blocks = divided_up(panels * depth * kPanelWidth * 4 + 1, kBlockBytes);
  if (shared)
    column_blocks = HWY_MAX(column_blocks, divided_up(kBlocksPerThread * step.threads(), row_blocks));
  int64_t width = divided_up(panels, column_blocks);
  const int64_t panels_in_tile = product.rows == 1 ? kLoneRowPanels : kRegisters / 16;
  width = divided_up(width, panels_in_tile) * panels_in_tile;
  const int64_t blocks = divided_up(panels, width) * row_blocks;

  const auto run = [&](Step, int64_t first, int64_t last) {
    int64_t panel = first / row_blocks * width;
    int64_t row = first % row_blocks * kBlockRows;
    for (; first < last; ++first) {
      run_block(row, panel, HWY_MIN(panel + width, panels));
      row += kBlockRows;
      if (row < product.rows) continue;
      row = 0;
      panel += width;
    }
  };
  step.parallel_for(blocks, 2 * costly_rows * width * (depth + 4), run);
}

void multiply_tiles(Step step, const Product& product, const Tiles& tiles) {
  constexpr bool kIsFast = built_with(Extra::kFastPaths);
  // The tiles that pass over some panels share the fetching of as many that follow them.
  const int64_t depth = product.runs * product.run_length;
  const uintptr_t size = (depth * tiles.weight_bytes + 4 * tiles.trailer_rows) * kPanelWidth;
  const uintptr_t pace =
      HWY_MIN(64, kPanelWidth * tiles.weight_bytes / HWY_MAX(product.rows / kTileRows, 1) + 1);

  multiply_blocks(step, product, [&](int64_t row, int64_t first, int64_t last) HWY_ATTR {
    const char* starts[kBlockRows];
    starts[0] = row_start(product, row);
    if (product.rows == 1) {
      for (; first < last; first += kLoneRowPanels) tiles.lone_row(product, starts, row, first, {});
      return;
    }
    const int64_t rows = HWY_MIN(product.rows - row, kBlockRows);
    if (kIsFast && rows == kBlockRows) {
      find_starts(product, row, starts);
    } else {
      for (int r = 1; r < kBlockRows; ++r) starts[r] = row_start(product, row + r);
    }
    const bool ends_in_half = kIsFast && product.columns - (last - 1) * kPanelWidth <= kLanes;
    const bool ends_in_three = kRegisters == 32 && ends_in_half && last - first > 1;
    if (ends_in_half && !ends_in_three && rows > kTileRows) tiles.tall(product, starts, row, --last, {});
    const uintptr_t next = reinterpret_cast<uintptr_t>(product.b) + (last - first) * size;
    for (int r = 0; r < rows; r += kTileRows) {
      const uintptr_t share = next + (row + r) / kTileRows * pace * depth;
      const bool is_low = kIsFast && rows - r <= kTileRows / 2;
      for (int64_t panel = first; panel < last;) {
        const bool is_wide = kIsFast && kRegisters == 32 && !is_low && panel + 1 < last &&
                             !(ends_in_three && panel + 3 == last);
        const Tiles::Tile tile = !is_wide                             ? (is_low ? tiles.low : tiles.usual)
                                 : ends_in_three && panel + 2 == last ? tiles.three_wide
                                                                      : tiles.wide;
        tile(product, starts + r, row + r, panel, {share + panel * size, pace});
        panel += is_wide ? 2 : 1;
      }
    }
  });
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
