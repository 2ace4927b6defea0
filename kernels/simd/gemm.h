// Matrix products, which also serve convolutions: the rows of A need not be evenly spaced, nor in one piece.
#pragma once

#include "simd/epilogue.h"

namespace opkiln::simd {

// Floats in a vector register.
int lanes();

// So few columns would leave most lanes idle, so their vectors run along the depth instead, as dot products.
bool takes_dots(int64_t depth, int64_t columns);

// B is packed once into panels of a few columns, each laid out in the order that the microkernel reads it.
// This is the number of floats in a packed matrix, which a shallower one never exceeds.
int64_t packed_size(int64_t depth, int64_t columns);

// Packs `count` rows, as rows `first` onwards of a matrix `depth` deep, into zeroed memory. Element (k, n) is
// at `b[k * row_stride + n * column_stride]`.
void pack(const float* b, int64_t row_stride, int64_t column_stride, int64_t first, int64_t count,
          int64_t depth, int64_t columns, float* packed);

struct IntegerTile;

template <template <class> class Ref>
struct BasicProduct;
using Product = BasicProduct<Pointer>;

// result = epilogue(A × B)
template <template <class> class Ref>
struct BasicProduct {
  Ref<const void> a = nullptr;
  int64_t rows = 0;
  int64_t row_step = 0;                  // In bytes, unless...
  const int64_t* row_offsets = nullptr;  // ...this gives each row's start in bytes.

  // A row is `runs` pieces of `run_length` words, which start at these byte offsets from the row's start.
  int64_t run_length = 0;
  int64_t runs = 1;
  const int64_t* run_offsets = nullptr;  // May be null for one run.

  Ref<const float> b = nullptr;  // Packed, `runs * run_length` deep.
  int64_t columns = 0;

  // How a product of bytes corrects for zero points; see byte_gemm.h.
  void (*add_row_ends)(const Product&, const IntegerTile&) = nullptr;
  Ref<const int32_t> a_zero_point = nullptr;
  Ref<const int32_t> outliers = nullptr;

  BasicEpilogue<Ref> epilogue;
};

void multiply(Step step, const Product& product);

}  // namespace opkiln::simd
