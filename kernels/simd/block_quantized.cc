#include "simd/block_quantized.h"

#include <atomic>

#include "os/os.h"
#include "os/x86.h"
#include "simd/panels.h"
#include "simd/quads.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Each weight takes four instructions, so four sums hide the latency of an FMA.
constexpr int kVectors = 4;
constexpr int kWidth = kVectors * kLanes;
constexpr int kWordsAhead = 1024;

HWY_INLINE const float* first_block(const BlockQuantized& b, int64_t panel) {
  return reinterpret_cast<const float*>(b.panels) + panel * b.blocks * b.block_rows() * kWidth;
}

HWY_INLINE FloatVector zero_points(const BlockQuantized& b, const float* block, int vector) {
  if (b.has_zero_points) return LoadU(Floats(), block + kWidth + vector * kLanes);
  return Set(Floats(), static_cast<float>(1 << (b.bits - 1)));
}

// Calls `visit(k, vector, levels)` for each vector of each of a block's rows.
template <int kBits, class Visitor>
HWY_INLINE void for_each_level(const BlockQuantized& b, const float* block, const Visitor& visit) {
  constexpr int kPerWord = 32 / kBits;
  const IntVector mask = Set(Ints(), (1 << kBits) - 1);
  const float* words = block + b.header_rows() * kWidth;
  for (int64_t k = 0, end = b.block_size; k < end; k += kPerWord, words += kWidth) {
    IntVector rest[kVectors];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) rest[v] = BitCast(Ints(), LoadU(Floats(), words + v * kLanes));
#pragma GCC unroll 2
    for (int i = 0; i < kPerWord; ++i) {
      OPKILN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        visit(k + i, v, ConvertTo(Floats(), And(rest[v], mask)));
        rest[v] = hn::ShiftRight<kBits>(rest[v]);
      }
    }
  }
}

template <int kBits>
void multiply_row_as(const float* row, const float* block_sums, const BlockQuantized& b, int64_t panel,
                     float* result) {
  const Floats d;
  const float* block = first_block(b, panel);
  FloatVector totals[kVectors] = {Zero(d), Zero(d), Zero(d), Zero(d)};
  for (int64_t i = 0; i < b.blocks; ++i, row += b.block_size, block += b.block_rows() * kWidth) {
    FloatVector sums[kVectors];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[v] = Mul(zero_points(b, block, v), Set(d, -block_sums[i]));
    for_each_level<kBits>(b, block, [&](int64_t k, int v, FloatVector levels) HWY_ATTR {
      sums[v] = MulAdd(Set(d, row[k]), levels, sums[v]);
    });
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) totals[v] = MulAdd(sums[v], LoadU(d, block + v * kLanes), totals[v]);
  }
  OPKILN_UNROLL
  for (int v = 0; v < kVectors; ++v) StoreU(totals[v], d, result + v * kLanes);
}

template <int kBits>
void expand_panel_as(const BlockQuantized& b, int64_t panel, float* packed) {
  static_assert(kWidth == 2 * kPanelWidth);
  const Floats d;
  const float* block = first_block(b, panel);
  const int64_t half = b.blocks * b.block_size * kPanelWidth;
  for (int64_t i = 0; i < b.blocks;
       ++i, packed += b.block_size * kPanelWidth, block += b.block_rows() * kWidth) {
    FloatVector scales[kVectors];
    FloatVector zeros[kVectors];
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      scales[v] = LoadU(d, block + v * kLanes);
      zeros[v] = zero_points(b, block, v);
    }
    for_each_level<kBits>(b, block, [&](int64_t k, int v, FloatVector levels) HWY_ATTR {
      StoreU(Mul(Sub(levels, zeros[v]), scales[v]), d,
             packed + v / 2 * half + k * kPanelWidth + v % 2 * kLanes);
    });
  }
}

// A block of a rounded row starts with this. For 4-bit weights its even elements come first, which meet the
// low halves of their bytes, and then the odd ones.
struct RoundedBlock {
  float scale, sum;
};

// The levels of `kUsed` vectors of a block, times a block of each row. Quads that take no whole bytes
// multiply their upper halves apart.
template <class Quads, int kBits, int kRows, int kUsed>
HWY_INLINE void multiply_levels(const char* const (&rows)[kRows], int64_t offset, int64_t block_size,
                                const float* words, IntVector (&sums)[kUsed][kRows]) {
  constexpr bool kSplitsBytes = kBits == 8 && !Quads::kTakesBytes;
  const IntVector mask = Set(Ints(), 0x0f0f0f0f);
  for (const int64_t odd = block_size / 2, end = offset + block_size * kBits / 8; offset != end;) {
    IntVector parts[kUsed][kRows], uppers[kUsed][kRows];
    OPKILN_UNROLL
    for (int i = 0; i < kUsed * kRows; ++i)
      parts[i / kRows][i % kRows] = uppers[i / kRows][i % kRows] = Zero(Ints());
    for (const int64_t stop = HWY_MIN(end, offset + kBits / 2 * Quads::kMostAdditions); offset != stop;
         offset += 4, words += kWidth) {
      OPKILN_UNROLL
      for (int v = 0; v < kUsed; ++v) {
        // One row does little with each weight, and would wait for memory at the start of every page.
        if (kRows == 1 && v * kLanes % 16 == 0) __builtin_prefetch(words + v * kLanes + kWordsAhead);
        const IntVector both = load_words(words + v * kLanes);
        const IntVector low = And(both, mask), high = And(hn::ShiftRight<4>(both), mask);
        OPKILN_UNROLL
        for (int r = 0; r < kRows; ++r) {
          const IntVector elements = broadcast_word(rows[r] + offset);
          parts[v][r] = Quads::add(parts[v][r], kBits == 4 || kSplitsBytes ? low : both, elements);
          if (kBits == 4) parts[v][r] = Quads::add(parts[v][r], high, broadcast_word(rows[r] + offset + odd));
          if (kSplitsBytes) uppers[v][r] = Quads::add(uppers[v][r], high, elements);
        }
      }
    }
    OPKILN_UNROLL
    for (int i = 0; i < kUsed * kRows; ++i) {
      IntVector& sum = sums[i / kRows][i % kRows];
      sum = Add(sum, Quads::total(parts[i / kRows][i % kRows]));
      if (kSplitsBytes) sum = Add(sum, hn::ShiftLeft<4>(Quads::total(uppers[i / kRows][i % kRows])));
    }
  }
}

// The same for four words of each row, which are loaded at once. Levels of 8 bits count as 128 less.
template <class Quads, int kBits, int kLane = 0, int kRows, int kUsed>
HWY_INLINE void add_level_lanes(const IntVector (&evens)[kRows], const IntVector (&odds)[kRows],
                                const float* words, IntVector (&sums)[kUsed][kRows]) {
  const hn::Repartition<uint8_t, Ints> bytes;
  OPKILN_UNROLL
  for (int v = 0; v < kUsed; ++v) {
    const auto both = BitCast(bytes, load_words(words + kLane * kWidth + v * kLanes));
    const IntVector low =
        BitCast(Ints(), kBits == 4 ? And(both, Set(bytes, 15)) : Xor(both, Set(bytes, 128)));
    const IntVector high = BitCast(Ints(), hn::ShiftRight<4>(both));
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) sums[v][r] = Quads::template add_lane<kLane>(sums[v][r], low, evens[r]);
    OPKILN_UNROLL
    for (int r = 0; r < (kBits == 4 ? kRows : 0); ++r)
      sums[v][r] = Quads::template add_lane<kLane>(sums[v][r], high, odds[r]);
  }
  if constexpr (kLane + 1 < kLanes) add_level_lanes<Quads, kBits, kLane + 1>(evens, odds, words, sums);
}

template <class Quads, int kBits, int kRows, int kUsed>
HWY_INLINE void multiply_level_lanes(const char* const (&rows)[kRows], int64_t offset, int64_t block_size,
                                     const float* words, IntVector (&sums)[kUsed][kRows]) {
  for (const int64_t end = offset + block_size * kBits / 8; offset != end; offset += 4 * kLanes) {
    IntVector evens[kRows], odds[kRows];
    OPKILN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      evens[r] = load_words(rows[r] + offset);
      odds[r] = load_words(rows[r] + offset + (kBits == 4 ? block_size / 2 : 0));
    }
    add_level_lanes<Quads, kBits>(evens, odds, words, sums);
    words += kLanes * kWidth;
  }
}

// Gives the sums of `kUsed` of a panel's vectors from `first` on, each with a vector for each row. Rows from
// `count` on repeat the last. `kBlockSize` is 0 for any.
template <class Quads, int kBits, int kRows, int kUsed, int kBlockSize>
HWY_NOINLINE void multiply_rounded_tile(const char* rounded, int count, const BlockQuantized& b,
                                        int64_t panel, int first, float* results) {
  constexpr bool kByLanes = TakesLanes<Quads> && kBlockSize != 16;
  const Floats d;
  const int64_t block_size = kBlockSize != 0 ? kBlockSize : b.block_size;
  const char* rows[kRows];
  FloatVector totals[kUsed][kRows];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) rows[r] = rounded + HWY_MIN(r, count - 1) * rounded_row_bytes(b);
  OPKILN_UNROLL
  for (int i = 0; i < kUsed * kRows; ++i) totals[i / kRows][i % kRows] = Zero(d);

  const float* block = first_block(b, panel) + first * kLanes;
  const int64_t header = b.header_rows() * kWidth, stride = b.block_rows() * kWidth;
  for (int64_t at = 0, end = rounded_row_bytes(b); at != end; at += sizeof(RoundedBlock) + block_size) {
    IntVector sums[kUsed][kRows];
    OPKILN_UNROLL
    for (int i = 0; i < kUsed * kRows; ++i) sums[i / kRows][i % kRows] = Zero(Ints());
    if constexpr (kByLanes) {
      multiply_level_lanes<Quads, kBits>(rows, at + sizeof(RoundedBlock), block_size, block + header, sums);
    } else {
      multiply_levels<Quads, kBits>(rows, at + sizeof(RoundedBlock), block_size, block + header, sums);
    }
    OPKILN_UNROLL
    for (int v = 0; v < kUsed; ++v) {
      const FloatVector scales = LoadU(d, block + v * kLanes);
      const FloatVector zeros = Sub(zero_points(b, block, v), Set(d, kByLanes && kBits == 8 ? 128 : 0));
      OPKILN_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const auto& part = *reinterpret_cast<const RoundedBlock*>(rows[r] + at);
        const FloatVector centered = NegMulAdd(zeros, Set(d, part.sum), ConvertTo(d, sums[v][r]));
        totals[v][r] = MulAdd(centered, Mul(scales, Set(d, part.scale)), totals[v][r]);
      }
    }
    block += stride;
  }
  OPKILN_UNROLL
  for (int i = 0; i < kUsed * kRows; ++i) Store(totals[i / kRows][i % kRows], d, results + i * kLanes);
}

// Nearly all models have blocks of 32, and short loops of unknown length would halve their speed.
template <class Quads, int kRows, int kUsed>
void multiply_rounded_rows(const char* rounded, int64_t row, int count, const BlockQuantized& b,
                           int64_t panel, int64_t columns, const Epilogue& epilogue) {
  constexpr int kShortBlock = TakesLanes<Quads> ? 16 : 0;  // It has too few words for the lanes.
  const auto tile = b.bits == 8          ? multiply_rounded_tile<Quads, 8, kRows, kUsed, 0>
                    : b.block_size == 32 ? multiply_rounded_tile<Quads, 4, kRows, kUsed, 32>
                    : b.block_size == 16 ? multiply_rounded_tile<Quads, 4, kRows, kUsed, kShortBlock>
                                         : multiply_rounded_tile<Quads, 4, kRows, kUsed, 0>;
  HWY_ALIGN float sums[kUsed][kRows * kLanes];
  int64_t column = panel * kWidth;
  for (int v = 0; v < kVectors && column < columns; ++v, column += kLanes) {
    if (v % kUsed == 0) tile(rounded + row * rounded_row_bytes(b), count, b, panel, v, sums[0]);
    finish_column(epilogue, sums[v % kUsed], false, row, count, column,
                  static_cast<int>(HWY_MIN(columns - column, kLanes)));
  }
}

template <class Quads>
void multiply_rounded_by(const char* rounded, int64_t rows, const BlockQuantized& b, int64_t panel,
                         int64_t columns, const Epilogue& epilogue) {
  constexpr int kRows = 4,
                kUsed = kRegisters == 32 && (Quads::kTakesBytes || TakesLanes<Quads>) ? kVectors : 2;
  int64_t row = 0;
  for (; row + 1 < rows; row += kRows) {
    multiply_rounded_rows<Quads, kRows, kUsed>(rounded, row, static_cast<int>(HWY_MIN(rows - row, kRows)), b,
                                               panel, columns, epilogue);
  }
  if (row < rows) multiply_rounded_rows<Quads, 1, kVectors>(rounded, row, 1, b, panel, columns, epilogue);
}

using MultiplyRounded = decltype(&multiply_rounded_by<NibbleQuads>);

MultiplyRounded detect() {
#if defined(__ARM_FEATURE_DOTPROD) && defined(__aarch64__)
  return multiply_rounded_by<ArmDotQuads>;
#elif defined(__aarch64__) && (!defined(__clang__) || __clang_major__ >= 16)
  if (os::cpu_has(os::ArmFeature::kDotProduct)) return multiply_rounded_by<ArmDotQuads>;
#elif HWY_TARGET <= HWY_AVX2
  const os::X86Features features = os::x86_features();
  if (kLanes == 8 ? features.has_avx_vnni : features.has_avx512_vnni)
    return multiply_rounded_by<VnniQuads<kLanes == 8> >;
#endif
  return multiply_rounded_by<NibbleQuads>;
}

}  // namespace

void round_row(const float* row, const BlockQuantized& b, char* rounded) {
  const hn::CappedTag<float, 8> d;  // The least block has 8 even elements.
  const hn::Rebind<int32_t, decltype(d)> ints;
  const hn::Rebind<int8_t, decltype(d)> bytes;
  const int64_t size = b.block_size;
  const auto step = static_cast<int64_t>(Lanes(d));
  for (int64_t block = 0; block < b.blocks; ++block, row += size, rounded += sizeof(RoundedBlock) + size) {
    auto greatest = Zero(d), zero_or_nan = Zero(d);
    for (int64_t i = 0; i < size; i += step) {
      greatest = Max(greatest, Abs(LoadU(d, row + i)));
      zero_or_nan = MulAdd(LoadU(d, row + i), Zero(d), zero_or_nan);
    }
    const float range = GetLane(MaxOfLanes(d, greatest));
    const auto factor = Set(d, range > 0x1p-120F ? 127 / range : 0);
    auto* to = reinterpret_cast<int8_t*>(rounded + sizeof(RoundedBlock));
    auto sum = Zero(ints);
    for (int64_t i = 0; i < size / 2; i += step) {
      auto even = LoadU(d, row + i), odd = LoadU(d, row + size / 2 + i);
      if (b.bits == 4) LoadInterleaved2(d, row + 2 * i, even, odd);
      const auto first = NearestInt(Mul(even, factor)), second = NearestInt(Mul(odd, factor));
      StoreU(DemoteTo(bytes, first), bytes, to + i);
      StoreU(DemoteTo(bytes, second), bytes, to + size / 2 + i);
      sum = Add(sum, Add(first, second));
    }
    *reinterpret_cast<RoundedBlock*>(rounded) = {range / 127,
                                                 GetLane(SumOfLanes(d, Add(ConvertTo(d, sum), zero_or_nan)))};
  }
}

void multiply_rounded(Step /*step*/, const char* rounded, int64_t rows, const BlockQuantized& b,
                      int64_t panel, int64_t columns, const Epilogue& epilogue) {
  static constinit std::atomic<MultiplyRounded> best = nullptr;
  if (best == nullptr) best = detect();
  best.load()(rounded, rows, b, panel, columns, epilogue);
}

int block_panel_width() { return kWidth; }

void multiply_row(Step /*step*/, const float* row, const float* block_sums, const BlockQuantized& b,
                  int64_t panel, float* result) {
  (b.bits == 2   ? multiply_row_as<2>
   : b.bits == 4 ? multiply_row_as<4>
                 : multiply_row_as<8>)(row, block_sums, b, panel, result);
}

void expand_panel(Step /*step*/, const BlockQuantized& b, int64_t panel, float* packed) {
  (b.bits == 2   ? expand_panel_as<2>
   : b.bits == 4 ? expand_panel_as<4>
                 : expand_panel_as<8>)(b, panel, packed);
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
