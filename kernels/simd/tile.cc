#include "simd/tile.h"

#include <cstring>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Copies less than a vector in pieces of fixed sizes.
HWY_INLINE void copy_part(void* to, const void* from, int bytes) {
  int done = 0;
  OPKILN_UNROLL
  for (int piece = 2 * kLanes; piece > 0; piece /= 2) {
    if ((bytes & piece) == 0) continue;
    std::memcpy(static_cast<char*>(to) + done, static_cast<const char*>(from) + done, piece);
    done += piece;
  }
}

HWY_INLINE FloatVector load_part(const void* from, int count) {
  const auto* words = static_cast<const float*>(from);
  return count == kLanes ? LoadU(Floats(), words) : load_first(words, FirstN(Floats(), count));
}

template <class D>
HWY_INLINE void store_part(hn::Vec<D> vector, D d, hn::TFromD<D>* to, int count) {
  if constexpr (kHasMasks) return BlendedStore(vector, FirstN(d, count), d, to);
  if (count == kLanes) return StoreU(vector, d, to);
  HWY_ALIGN hn::TFromD<D> lanes[4 * kLanes];
  Store(vector, d, lanes);
  copy_part(to, lanes, count * sizeof *to);
}

// kColumns is 0 for any number.
template <int kColumns>
HWY_INLINE void finish_lanes(const Epilogue& shared, const void* sums, bool integer_sums, int64_t row,
                             int rows, int64_t column, int any_columns) {
  const int columns = kColumns != 0 ? kColumns : any_columns;
  const Floats d;
  const Ints ints;
  const Epilogue epilogue = shared;
  const auto parameter = [&](auto array, float otherwise) HWY_ATTR {
    return array != nullptr ? load_part(array + column, columns) : Set(d, otherwise);
  };
  const IntVector bias = BitCast(ints, parameter(epilogue.integer_bias, 0));
  const FloatVector scale = parameter(epilogue.scale, 1);
  const FloatVector shift = parameter(epilogue.shift, 0);
  const FloatVector slope = parameter(epilogue.slope, 1);
  const Bounds bounds = bounds_of(epilogue);

  if (kColumns == kLanes && !integer_sums && is_requantization(epilogue)) {
    auto* to = static_cast<uint8_t*>(epilogue.result) + row * epilogue.row_stride + column;
    const auto* next = static_cast<const float*>(sums);
    for (const float* end = next + rows * kLanes; next != end; next += kLanes, to += epilogue.row_stride)
      store_requantized(epilogue, bounds, Add(Load(d, next), ConvertTo(d, bias)), scale, shift, to);
    return;
  }
  for (int r = 0; r < rows; ++r) {
    const int64_t at = (row + r) * epilogue.row_stride + column;
    const FloatVector raw = Load(d, static_cast<const float*>(sums) + r * kLanes);
    const IntVector whole = Add(BitCast(ints, raw), bias);
    if (epilogue.type == kInt32) {
      store_part(integer_sums ? whole : NearestInt(raw), ints, static_cast<int32_t*>(epilogue.result) + at,
                 columns);
      continue;
    }
    FloatVector y = MulAdd(integer_sums ? ConvertTo(d, whole) : Add(raw, ConvertTo(d, bias)), scale, shift);
    if (epilogue.residual != nullptr) y = Add(y, load_part(epilogue.residual + at, columns));
    if (epilogue.slope != nullptr) y = leak(y, slope);
    y = clamp(y, bounds.low, bounds.high);
    if (epilogue.type == kFloat) {
      store_part(y, d, static_cast<float*>(epilogue.result) + at, columns);
    } else {
      store_part(to_bytes(epilogue, y), Bytes(), static_cast<uint8_t*>(epilogue.result) + at, columns);
    }
  }
}

HWY_NOINLINE void finish_part(const Epilogue& epilogue, const void* sums, bool integer_sums, int64_t row,
                              int rows, int64_t column, int columns) {
  finish_lanes<0>(epilogue, sums, integer_sums, row, rows, column, columns);
}

}  // namespace

// Vectors of four lanes have no masks, and allowing for a part of one would cost more than the work.
void finish_column(const Epilogue& epilogue, const void* sums, bool integer_sums, int64_t row, int rows,
                   int64_t column, int columns) {
  constexpr bool kSetsPartsAside = kLanes == 4 && built_with(Extra::kFastPaths);
  if (kSetsPartsAside && columns != kLanes)
    return finish_part(epilogue, sums, integer_sums, row, rows, column, columns);
  finish_lanes<kSetsPartsAside ? kLanes : 0>(epilogue, sums, integer_sums, row, rows, column, columns);
}

void apply_curve(const Epilogue& epilogue, int64_t row, int64_t rows, int64_t column, int64_t columns) {
  const auto [map, parameters] = epilogue.curve;
  if (map == nullptr) return;
  float* first = static_cast<float*>(epilogue.result) + row * epilogue.row_stride + column;
  if (columns == epilogue.row_stride) columns *= std::exchange(rows, 1);
  for (; rows > 0; --rows, first += epilogue.row_stride) map(parameters, first, first, columns);
}

void finish_rows(const Epilogue& epilogue, const float* sums, int64_t rows) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < epilogue.row_stride; column += kLanes) {
      const auto count = static_cast<int>(HWY_MIN(epilogue.row_stride - column, kLanes));
      HWY_ALIGN float aligned[kLanes];
      Store(load_part(sums + row * epilogue.row_stride + column, count), Floats(), aligned);
      finish_column(epilogue, aligned, false, row, 1, column, count);
    }
  }
  apply_curve(epilogue, 0, rows, 0, epilogue.row_stride);
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
