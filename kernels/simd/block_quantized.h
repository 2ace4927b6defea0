// Products with weights of 2, 4 or 8 bits that have a scale and a zero point for each block of a column.
//
// The weights stay compressed, in panels of a few columns. A panel is a row of blocks, and a block has a
// scale for each column, then a zero point for each if there are any, then rows of 32-bit words. A word holds
// consecutive weights of one column, so a shift and a mask give a vector of one row's weights.
#pragma once

#include <cstdint>

#include "simd/epilogue.h"

namespace opkiln::simd {

// Columns in a panel.
int block_panel_width();

struct BlockQuantized {
  const uint32_t* panels;
  int64_t blocks;      // In a panel.
  int64_t block_size;  // A multiple of the weights in a word.
  int bits;
  bool has_zero_points;  // Otherwise they are in the middle of the range.

  // In rows of words.
  int64_t header_rows() const { return has_zero_points ? 2 : 1; }
  int64_t block_rows() const { return header_rows() + block_size * bits / 32; }
};

// Multiplies a row, padded with zeros to whole blocks, by one panel. `block_sums` are the sums of its blocks.
void multiply_row(Step step, const float* row, const float* block_sums, const BlockQuantized& b,
                  int64_t panel, float* result);

// Rounds a row, which is padded to whole blocks, to 8 bits with a scale for each block.
constexpr int64_t rounded_row_bytes(const BlockQuantized& b) { return b.blocks * (b.block_size + 8); }
void round_row(const float* row, const BlockQuantized& b, char* rounded);

// Multiplies rounded rows by one panel of 4- or 8-bit weights, in integers. The result has `columns` in all.
void multiply_rounded(Step step, const char* rounded, int64_t rows, const BlockQuantized& b, int64_t panel,
                      int64_t columns, const Epilogue& epilogue);

// Writes a panel's weights as floats, packed for `multiply` (gemm.h) with whole blocks as their depth.
void expand_panel(Step step, const BlockQuantized& b, int64_t panel, float* packed);

}  // namespace opkiln::simd
