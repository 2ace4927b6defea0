#include "simd/copy.h"

#include <cstring>
#include <utility>

#include "base/extras.h"
#include "base/vectorize.h"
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

// Each row repeats one element of up to 8 bytes, and is a vector long or more.
void fill_rows(int size, int64_t rows, int64_t bytes, StridedMatrix to, StridedMatrix from) {
  const hn::Repartition<uint64_t, Floats> longs;
  const hn::Repartition<uint8_t, Floats> d;
  for (; rows > 0; --rows, to.data += to.row_step, from.data += from.row_step) {
    const auto all = BitCast(d, Set(longs, repeated(from.data, size)));
    auto* row = reinterpret_cast<uint8_t*>(to.data);
    for (int64_t i = 0; i < bytes - 4 * kLanes; i += 4 * kLanes) StoreU(all, d, row + i);
    StoreU(all, d, row + bytes - 4 * kLanes);
  }
}

// The last vector overlaps the one before, and takes odd places so as not to read beyond the row.
void copy_every_other_word(int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from) {
  const Floats d;
  for (; rows > 0; --rows, to.data += to.row_step, from.data += from.row_step) {
    const auto* x = reinterpret_cast<const float*>(from.data);
    auto* y = reinterpret_cast<float*>(to.data);
    const int64_t last = columns - kLanes;
    for (int64_t i = 0; i < last; i += kLanes)
      StoreU(ConcatEven(d, LoadU(d, x + 2 * i + kLanes), LoadU(d, x + 2 * i)), d, y + i);
    StoreU(ConcatOdd(d, LoadU(d, x + 2 * last + kLanes - 1), LoadU(d, x + 2 * last - 1)), d, y + last);
  }
}

// Each 16 bytes of a vector, `step` apart in memory.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const char* from, int64_t step) {
  constexpr int kBlocks = hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) / 16;
  if constexpr (kBlocks == 1) {
    return LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
  } else {
    return Combine(d, load_blocks(hn::Half<D>(), from + kBlocks / 2 * step, step),
                   load_blocks(hn::Half<D>(), from, step));
  }
}

// A square of 16 bytes' width for each block of a vector. A round interleaves the first half of its rows with
// the second.
template <class D, int kSide = 16 / sizeof(hn::TFromD<D>)>
HWY_INLINE void transpose_squares(char* to, int64_t to_step, const char* from, int64_t from_step) {
  const D d;
  hn::Vec<D> rows[kSide], next[kSide];
  OPKILN_UNROLL
  for (int i = 0; i < kSide; ++i, advance(from, from_step)) rows[i] = load_blocks(d, from, kSide * from_step);
  for (int round = 1; round < kSide; round *= 2) {
    OPKILN_UNROLL
    for (int i = 0; i < kSide / 2; ++i) {
      next[2 * i] = InterleaveLower(d, rows[i], rows[i + kSide / 2]);
      next[2 * i + 1] = InterleaveUpper(d, rows[i], rows[i + kSide / 2]);
    }
    OPKILN_UNROLL
    for (int i = 0; i < kSide; ++i) rows[i] = next[i];
  }
  OPKILN_UNROLL
  for (int i = 0; i < kSide; ++i, advance(to, to_step))
    StoreU(rows[i], d, reinterpret_cast<hn::TFromD<D>*>(to));
}

// At the edges, squares overlap.
template <class D>
void transpose_part(int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from) {
  constexpr int64_t kSize = sizeof(hn::TFromD<D>), kHeight = 16 / kSize, kWidth = hn::MaxLanes(D());
  for (int64_t r = 0; r < rows; r += kHeight) {
    for (int64_t c = 0; c < columns; c += kWidth) {
      const int64_t row = HWY_MIN(r, rows - kHeight), column = HWY_MIN(c, columns - kWidth);
      transpose_squares<D>(to.data + row * to.row_step + kSize * column, to.row_step,
                           from.data + column * from.column_step + kSize * row, from.column_step);
    }
  }
}

// Goes in strips of a cache line of `to`.
void transpose_matrix(int size, int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from) {
  constexpr int64_t kBand = 64;  // Rows whose cache lines stay in the first level from one strip to the next.
  const bool is_wide = kLanes == 16 && size == 4 && columns >= kLanes;
  const auto part = is_wide     ? transpose_part<Floats>
                    : size == 1 ? transpose_part<hn::Full128<uint8_t>>
                                : transpose_part<hn::Full128<float>>;
  const int64_t side = 16 / size, least_width = is_wide ? kLanes : side;
  for (int64_t band = 0; band < rows; band += kBand) {
    for (int64_t strip = 0; strip < columns; strip += 4 * side) {
      const int64_t row = HWY_MIN(band, rows - side), column = HWY_MIN(strip, columns - least_width);
      part(HWY_MIN(kBand, rows - row), HWY_MIN(4 * side, columns - column),
           {to.data + row * to.row_step + size * column, to.row_step},
           {from.data + column * from.column_step + size * row, 0, from.column_step});
    }
  }
}

// Between the planes of a colour image and its pixels. The last vectors overlap those before.
template <class T, bool kToPlanes>
void convert_colours(int64_t count, char* pixels, char* planes, int64_t plane_step) {
  const hn::CappedTag<T, 16 / (kToPlanes ? sizeof(T) : 1)> d;
  const auto lanes = static_cast<int64_t>(Lanes(d));
  for (int64_t next = 0; next < count; next += lanes) {
    const int64_t first = HWY_MIN(next, count - lanes);
    const auto plane = [&](int index) { return reinterpret_cast<T*>(planes + index * plane_step) + first; };
    T* const triples = reinterpret_cast<T*>(pixels) + 3 * first;
    if constexpr (kToPlanes) {
      hn::Vec<decltype(d)> colours[3];
      LoadInterleaved3(d, triples, colours[0], colours[1], colours[2]);
      OPKILN_UNROLL
      for (int i = 0; i < 3; ++i) StoreU(colours[i], d, plane(i));
    } else {
      StoreInterleaved3(LoadU(d, plane(0)), LoadU(d, plane(1)), LoadU(d, plane(2)), d, triples);
    }
  }
}

// Returns false, and does nothing, if no routine is made for this pair of layouts.
bool copy_common_layout(int size, int64_t rows, int64_t columns, StridedMatrix to, StridedMatrix from) {
  const bool to_rows = to.column_step == size, from_rows = from.column_step == size;
  const bool is_one_run = to.row_step == columns * size && from.row_step == columns * size;
  const bool is_colour = to_rows && (size == 1 || size == 4);
  const bool crosses = to_rows && from.row_step == size;
  const int64_t bytes = columns * size;
  if (is_colour && crosses && columns == 3 && rows >= 16 && to.row_step == 3 * size) {
    (size == 1 ? convert_colours<uint8_t, false> : convert_colours<float, false>)(rows, to.data, from.data,
                                                                                  from.column_step);
  } else if (is_colour && crosses && rows == 3 && columns >= 16 && from.column_step == 3 * size) {
    (size == 1 ? convert_colours<uint8_t, true> : convert_colours<float, true>)(columns, from.data, to.data,
                                                                                to.row_step);
  } else if (to_rows && from_rows) {
    if (is_one_run || bytes < 8 || bytes > 64) return false;
    (bytes <= 16   ? copy_short_rows<8>
     : bytes <= 32 ? copy_short_rows<16>
                   : copy_short_rows<32>)(rows, bytes, to, from);
  } else if (to_rows && size <= 8 && from.column_step == 0 && bytes >= 4 * kLanes) {
    fill_rows(size, rows, bytes, to, from);
  } else if (to_rows && size == 4 && from.column_step == 8 && columns > kLanes) {
    copy_every_other_word(rows, columns, to, from);
  } else if (crosses && (size == 1 || size == 4) && rows * size >= 16 && bytes >= 16) {
    transpose_matrix(size, rows, columns, to, from);
  } else if (size == 2) {
    copy_elements<2>(rows, columns, to, from);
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
