// Products of 8-bit matrices whose weights stay bytes.
//
// A CPU with a dot-product instruction multiplies four bytes to a word. Any other multiplies pairs of int16,
// to which it widens the weights in its registers. Zero points are corrected for at the end, from the sums of
// A's rows and of B's columns.
#pragma once

#include "simd/byte_matrix.h"
#include "simd/gemm.h"

namespace opkiln::simd {

struct ByteProducts {
  // The first is the fastest that this CPU has, and the second is the one that every CPU has.
  static const ByteProducts& best();
  static const ByteProducts& portable();

  // A Product's `run_length` and `row_step`.
  int64_t words(int64_t depth) const { return (depth + per_word - 1) / per_word; }
  int64_t row_bytes(int64_t depth) const { return 4 * (words(depth) + 2); }

  // Makes a row of A from `depth` bytes that are `stride` apart.
  void stage(const uint8_t* from, int64_t stride, int64_t depth, bool is_signed, int zero_point,
             char* row) const;

  // As in gemm.h.
  int64_t packed_size(int64_t depth, int64_t columns) const;
  void pack(const ByteMatrix& b, int64_t depth, int64_t columns, float* packed) const;

  int per_word;
  void (*multiply)(Step step, const Product& product);
};

}  // namespace opkiln::simd
