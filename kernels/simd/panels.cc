#include "simd/panels.h"

namespace opkiln::simd {
namespace {

// Under half of the smallest second-level caches in use, which also hold rows of A and of the result.
constexpr int64_t kBlockBytes = 192 << 10;

// With fewer blocks than this for each thread, one thread finishes well before another.
constexpr int64_t kBlocksPerThread = 8;

int64_t divided_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace

void multiply_blocks(Step step, const Product& product, BlockFunction block) {
  if (product.rows == 0 || product.columns == 0) return;
  const int64_t depth = product.runs * product.run_length;
  const int64_t panels = panel_count(product.columns);
  const int64_t row_blocks = divided_up(product.rows, kBlockRows);
  const bool shared = step.threads() > 1;
  const auto run_block = [&](int64_t row, int64_t first, int64_t last) {
    block(product, row, first, last);
    if (product.epilogue.curve == nullptr) return;
    apply_curve(product.epilogue, row, HWY_MIN(product.rows - row, kBlockRows), first * kPanelWidth,
                HWY_MIN(last * kPanelWidth, product.columns) - first * kPanelWidth);
  };
  if (row_blocks == 1 && (!shared || 2 * product.rows * panels * depth < Step::kLeastSharedCost))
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
  if (!shared) return run(step, 0, blocks);
  step.parallel_for(blocks, 2 * HWY_MIN(product.rows, kBlockRows) * width * (depth + 4), run);
}

}  // namespace opkiln::simd
