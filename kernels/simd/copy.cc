#include "simd/copy.h"

#include <cstring>
#include <utility>

#include "base/extras.h"
#include "simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// The same copy, with its loops the other way round.
HWY_INLINE void transpose(int64_t& rows, int64_t& columns, StridedMatrix& to, StridedMatrix& from) {
  std::swap(rows, columns);
  std::swap(to.row_step, to.column_step);
  std::swap(from.row_step, from.column_step);
}

// Rows of `bytes`, kPiece to 2 * kPiece of them, as two moves that may overlap.
template <int kPiece>
void copy_short_rows(int64_t rows, int64_t bytes, StridedMatrix to, StridedMatrix from) {
  for (; rows > 0; --rows, to.data += to.row_step, from.data += from.row_step) {
    std::memcpy(to.data, from.data, kPiece);
    std::memcpy(to.data + bytes - kPiece, from.data + bytes - kPiece, kPiece);
  }
}

void copy_rows(int64_t rows, int64_t bytes, StridedMatrix to, StridedMatrix from) {
  if (to.row_step == bytes && from.row_step == bytes) bytes *= std::exchange(rows, 1);
  for (; rows > 0; --rows, to.data += to.row_step, from.data += from.row_step) {
    std::memcpy(to.data, from.data, bytes);
  }
}

template <int kSize>
HWY_NOINLINE void copy_elements(int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from) {
  // Short rows would spend their time on the outer loop.
  if (columns < 8 && rows > columns) transpose(rows, columns, to, from);
  for (; rows > 0; --rows, to.data += to.row_step, from.data += from.row_step) {
    for (int64_t i = 0; i < columns; ++i) {
      std::memcpy(to.data + i * to.column_step, from.data + i * from.column_step, kSize);
    }
  }
}

void fill_words(int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from) {
  const Floats d;
  for (; rows > 0; --rows, to.data += to.row_step, from.data += from.row_step) {
    float word = 0;
    std::memcpy(&word, from.data, sizeof word);
    auto* row = reinterpret_cast<float*>(to.data);
    for (int64_t i = 0; i < columns - kLanes; i += kLanes) StoreU(Set(d, word), d, row + i);
    StoreU(Set(d, word), d, row + columns - kLanes);
  }
}

HWY_INLINE void transpose_4_by_4(char* to, int64_t to_step, const char* from, int64_t from_step) {
  const hn::Full128<float> d;
  const hn::Full128<uint64_t> pairs;
  hn::Vec<decltype(pairs)> low[2];
  hn::Vec<decltype(pairs)> high[2];
  OPKILN_UNROLL
  for (int i = 0; i < 2; ++i) {
    const auto a = LoadU(d, reinterpret_cast<const float*>(from + 2 * i * from_step));
    const auto b = LoadU(d, reinterpret_cast<const float*>(from + (2 * i + 1) * from_step));
    low[i] = BitCast(pairs, InterleaveLower(d, a, b));
    high[i] = BitCast(pairs, InterleaveUpper(d, a, b));
  }
  StoreU(BitCast(d, InterleaveLower(pairs, low[0], low[1])), d, reinterpret_cast<float*>(to));
  StoreU(BitCast(d, InterleaveUpper(pairs, low[0], low[1])), d, reinterpret_cast<float*>(to + to_step));
  StoreU(BitCast(d, InterleaveLower(pairs, high[0], high[1])), d, reinterpret_cast<float*>(to + 2 * to_step));
  StoreU(BitCast(d, InterleaveUpper(pairs, high[0], high[1])), d, reinterpret_cast<float*>(to + 3 * to_step));
}

// Goes in strips of a cache line of `to`. At the edges, tiles overlap.
void transpose_words(int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from) {
  constexpr int64_t kStrip = 16;
  constexpr int64_t kBand = 64;  // Rows whose cache lines stay in the first level from one strip to the next.
  for (int64_t band = 0; band < rows; band += kBand) {
    for (int64_t strip = 0; strip < columns; strip += kStrip) {
      for (int64_t r = band; r < HWY_MIN(band + kBand, rows); r += 4) {
        for (int64_t c = strip; c < HWY_MIN(strip + kStrip, columns); c += 4) {
          const int64_t row = HWY_MIN(r, rows - 4);
          const int64_t column = HWY_MIN(c, columns - 4);
          transpose_4_by_4(to.data + row * to.row_step + 4 * column, to.row_step,
                           from.data + column * from.column_step + 4 * row, from.column_step);
        }
      }
    }
  }
}

// The planes of a colour image, into pixels. The last vectors overlap those before.
template <class T>
void interleave_three(int64_t pixels, char* to, const char* from, int64_t plane_step) {
  const hn::CappedTag<T, 16> d;
  const auto count = static_cast<int64_t>(Lanes(d));
  for (int64_t next = 0; next < pixels; next += count) {
    const int64_t first = HWY_MIN(next, pixels - count);
    const auto plane = [&](int index) HWY_ATTR {
      return LoadU(d, reinterpret_cast<const T*>(from + index * plane_step) + first);
    };
    StoreInterleaved3(plane(0), plane(1), plane(2), d, reinterpret_cast<T*>(to) + 3 * first);
  }
}

// Returns false, and does nothing, if no routine is made for this pair of layouts.
bool copy_common_layout(int size, int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from) {
  const bool to_rows = to.column_step == size, from_rows = from.column_step == size;
  const bool is_one_run = to.row_step == columns * size && from.row_step == columns * size;
  const bool from_planes =
      to_rows && columns == 3 && rows >= 16 && to.row_step == 3 * size && from.row_step == size;
  const int64_t bytes = columns * size;
  if (from_planes && size == 1) {
    interleave_three<uint8_t>(rows, to.data, from.data, from.column_step);
  } else if (from_planes && size == 4) {
    interleave_three<float>(rows, to.data, from.data, from.column_step);
  } else if (to_rows && from_rows) {
    if (is_one_run || bytes < 8 || bytes > 64) return false;
    (bytes <= 16   ? copy_short_rows<8>
     : bytes <= 32 ? copy_short_rows<16>
                   : copy_short_rows<32>)(rows, bytes, to, from);
  } else if (to_rows && size == 4 && from.column_step == 0 && columns >= kLanes) {
    fill_words(rows, columns, to, from);
  } else if (to_rows && size == 4 && from.row_step == 4 && rows >= 4 && columns >= 4) {
    transpose_words(rows, columns, to, from);
  } else if (size == 8) {
    copy_elements<8>(rows, columns, to, from);
  } else {
    return false;
  }
  return true;
}

}  // namespace

HWY_NOINLINE void copy_matrix(int element_size, int64_t rows, int64_t columns, StridedMatrix to,
                              StridedMatrix from) {
  if (to.column_step != element_size && to.row_step == element_size) transpose(rows, columns, to, from);
  if (built_with(Extra::kFastPaths) && copy_common_layout(element_size, rows, columns, to, from)) return;
  if (to.column_step == element_size && from.column_step == element_size)
    return copy_rows(rows, columns * element_size, to, from);
  if (element_size == 4) return copy_elements<4>(rows, columns, to, from);
  // The rare sizes go in pieces.
  const int piece = element_size < 4 ? 1 : 4;
  for (int done = 0; done < element_size; done += piece, to.data += piece, from.data += piece)
    (piece == 1 ? copy_elements<1> : copy_elements<4>)(rows, columns, to, from);
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
