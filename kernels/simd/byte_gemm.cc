#include "simd/byte_gemm.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>

#include "os/os.h"
#include "os/x86.h"
#include "simd/panels.h"
#include "simd/quads.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// What follows the elements of a row of A. A panel's trailer has the factors of the two for each column.
struct RowEnd {
  int32_t sum, zero_point;
};

// A list of these follows the position in it of the first for each vector of columns, and of its end.
struct Outlier {
  int32_t row;
  int16_t lane, weight;
};

constexpr int64_t vector_count(int64_t columns) { return (columns + kLanes - 1) / kLanes; }

// Two neighbours in a column meet in one sum of 16 bits, with those in the same places of the further words.
constexpr int companion(int i) { return i / 2 * 4 + i % 2; }

// Gives `take` the position of each of them that must leave, so that no bytes could make that sum overflow.
template <int kWords>
HWY_INLINE void find_outliers(auto weight_at, auto take) {
  constexpr int kMost = INT16_MAX / UINT8_MAX;
  int sum = 0, size = 0;
  OPKILN_UNROLL
  for (int i = 0; i < 2 * kWords; ++i) {
    sum += weight_at(companion(i));
    size += std::abs(weight_at(companion(i)));
  }
  if (size + std::abs(sum) <= 2 * kMost) return;
  int sizes_by_sign[2] = {};
  for (int i = 0; i < 2 * kWords; ++i) {
    const int weight = weight_at(companion(i));  // NOLINT(bugprone-signed-char-misuse): it is a number.
    int& total = sizes_by_sign[weight < 0 ? 1 : 0];
    if (total + std::abs(weight) > kMost) {
      take(companion(i));
    } else {
      total += std::abs(weight);
    }
  }
}

// Negative if they are too many.
template <int kWords>
int64_t count_outliers(const ByteMatrix& b, int64_t depth, int64_t columns) {
  // One costs about as much as longer sums gain on this many weights.
  constexpr int64_t kWeightsPerOutlier = 32 * kLanes, kRows = 4 * kWords;
  if (depth % kRows != 0) return -1;
  const uint8_t flip = b.flip();
  const int64_t row_stride = b.row_stride;
  int64_t count = 0;
  for (int64_t pair = 0; pair < 2 * depth / kRows; ++pair) {
    const uint8_t* first = b.data + (pair / 2 * kRows + pair % 2 * 2) * row_stride;
    for (int64_t n = 0; n < columns; ++n, first += b.column_stride)
      find_outliers<kWords>([&](int k) { return static_cast<int8_t>(first[k * row_stride] ^ flip); },
                            [&](int) { ++count; });
    if (count > depth * columns / kWeightsPerOutlier) return -1;
  }
  return count;
}

struct ByteSums : IntegerSums {
  static constexpr int kTrailerRows = 2;
  static constexpr bool kTakesSigned = false;

  static HWY_INLINE Vector start(const Product& product, const char* trailer) {
    if (product.a_zero_point == nullptr) return Zero(Ints());
    return Mul(Set(Ints(), *product.a_zero_point), load_words(trailer + 4 * kPanelWidth));
  }

  HWY_NOINLINE static void finish(const Product& product, const IntegerTile& tile) {
    if (product.add_row_ends != nullptr) product.add_row_ends(product, tile);
    IntegerSums::finish(product, tile);
  }
};

struct Pairs : ByteSums {
  static constexpr int kWeightBytes = 2;

  static HWY_INLINE Vector load(const char* weights, const char* /*trailer*/) {
    const hn::Repartition<int16_t, Ints> halves;
    const hn::Rebind<int8_t, decltype(halves)> bytes;
    return BitCast(Ints(), PromoteTo(halves, LoadU(bytes, reinterpret_cast<const int8_t*>(weights))));
  }
};

template <class Arithmetic>
constexpr ByteProducts kProducts = {Arithmetic::kWeightBytes, Arithmetic::kTakesSigned,
                                    multiply_by<Arithmetic>};

struct Quads : ByteSums {
  static HWY_INLINE Vector load(const char* weights, const char* /*trailer*/) { return load_words(weights); }
};

struct ModelOfVnni : Quads {
  static HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) {
    for (int shift = 0; shift < 32; shift += 8) {
      const Vector weight = hn::ShiftRight<24>(ShiftLeftSame(b, 24 - shift));
      sum = Add(sum, Mul(And(ShiftRightSame(a, shift), Set(Ints(), 255)), weight));
    }
    return sum;
  }
};

#if defined(__aarch64__)

// The first 64-bit cores lack both instructions, so the compiler may not use them. They take A from one lane,
// which a plain load fills.
template <bool kIsSigned>
struct ArmQuads : Quads {
  static constexpr bool kIsQuick = true, kTakesSigned = kIsSigned;

  static HWY_INLINE float broadcast(const char* word) {
    float lane = 0;
    hwy::CopyBytes<sizeof lane>(word, &lane);
    return lane;
  }
  static HWY_INLINE Vector add_product(Vector sum, float a, Vector b) { return add<0>(sum, a, b); }
  template <int kLane>
  static HWY_INLINE Vector add_lane(Vector sum, Vector a, Vector b) {
    return add<kLane>(sum, a.raw, b);
  }

  template <int kLane, class Register>
  static HWY_INLINE Vector add(Vector sum, Register a, Vector b) {
    auto raw = sum.raw;
    if constexpr (kIsSigned) {
      asm volatile(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.4b[%c3]"
                   : "+w"(raw)
                   : "w"(b.raw), "w"(a), "n"(kLane));
    } else {
      asm volatile(".arch armv8.2-a+i8mm\n sudot %0.4s, %1.16b, %2.4b[%c3]"
                   : "+w"(raw)
                   : "w"(b.raw), "w"(a), "n"(kLane));
    }
    return Vector(raw);
  }
};

// usmmla multiplies two rows by two columns, two words deep: twice the work of a dot product. Zipping two
// words of a panel gives its columns in that form, so B is packed as ever.
struct ArmMatrices : ArmQuads<false> {
  static constexpr bool kTakesMatrices = true;

  template <int kRows, int kVectors>
  static HWY_INLINE void add_matrices(const Product& product, const char* const* a, const char** b,
                                      Vector (&sums)[kVectors][kRows]) {
    swap_halves(sums);
    for (int64_t run = 0; run < product.runs; ++run) {
      int64_t offset = run_offset(product, run);
      for (const int64_t end = offset + 8 * (product.run_length / 2); offset != end; offset += 8)
        add_words<2>(a, offset, b, sums);
      if (product.run_length % 2 != 0) add_words<1>(a, offset, b, sums);
    }
    swap_halves(sums);
  }

  // Between two rows of four columns and two squares of sums, either way.
  template <int kRows, int kVectors>
  static HWY_INLINE void swap_halves(Vector (&sums)[kVectors][kRows]) {
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      OPKILN_UNROLL
      for (int r = 0; r < kRows; r += 2) {
        const Vector upper = sums[v][r], lower = sums[v][r + 1];
        sums[v][r] = ConcatLowerLower(Ints(), lower, upper);
        sums[v][r + 1] = ConcatUpperUpper(Ints(), lower, upper);
      }
    }
  }

  // A lone word is followed by zeros.
  template <int kCount, int kRows, int kVectors>
  static HWY_INLINE void add_words(const char* const* a, int64_t offset, const char** b,
                                   Vector (&sums)[kVectors][kRows]) {
    const auto load = [&](int v, int word) HWY_ATTR {
      return load_in_order<Vector>(b[v / 2], (2 * word + v % 2) * sizeof(Vector)).raw;
    };
    int32x4_t first = load(0, 0), second = load(0, kCount - 1), rows[kRows / 2];
    OPKILN_UNROLL
    for (int r = 0; r < kRows; r += 2) {
      int32x2_t upper = {}, lower = {};
      hwy::CopyBytes<4 * kCount>(a[r] + offset, &upper);
      hwy::CopyBytes<4 * kCount>(a[r + 1] + offset, &lower);
      rows[r / 2] = vcombine_s32(upper, lower);
    }
    OPKILN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      int32x4_t columns[2];
      asm volatile("zip1 %0.4s, %2.4s, %3.4s\n zip2 %1.4s, %2.4s, %3.4s"
                   : "=&w"(columns[0]), "=w"(columns[1])
                   : "w"(first), "w"(second));
      if (v + 1 < kVectors) {
        first = load(v + 1, 0);
        second = load(v + 1, kCount - 1);
      }
      OPKILN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const int pair = i % (kRows / 2), half = i / (kRows / 2);
        asm volatile(".arch armv8.2-a+i8mm\n usmmla %0.4s, %1.16b, %2.16b"
                     : "+w"(sums[v][2 * pair + half].raw)
                     : "w"(rows[pair]), "w"(columns[half]));
      }
    }
    OPKILN_UNROLL
    for (int p = 0; p < (kVectors + 1) / 2; ++p) b[p] += kCount * 4 * kPanelWidth;
  }
};

const ByteProducts& detect() {
#if !defined(__clang__) || __clang_major__ >= 16  // Before, its assembler knew only what the flags allow.
  if (built_with(Extra::kFastPaths) && os::cpu_has(os::ArmFeature::kInt8Matrices))
    return kProducts<ArmMatrices>;
  return os::cpu_has(os::ArmFeature::kDotProduct) ? kProducts<ArmQuads<true>> : kProducts<Pairs>;
#elif defined(__ARM_FEATURE_DOTPROD)
  return kProducts<ArmQuads<true>>;
#else
  return kProducts<Pairs>;
#endif
}

#elif HWY_TARGET <= HWY_AVX2

template <bool kVex>
struct Vnni : Quads {
  static constexpr bool kIsQuick = true;

  static HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) {
    return VnniQuads<kVex>::add(sum, a, b);
  }
};

struct BesideOutliers : Quads {
  static void finish(const Product& product, const IntegerTile& tile) {
    const int32_t* firsts = product.outliers + tile.column / kLanes;
    const auto* all = reinterpret_cast<const Outlier*>(product.outliers + vector_count(product.columns) + 1);
    for (int v = 0; v < tile.vectors && tile.column + v * kLanes < product.columns; ++v) {
      for (const Outlier outlier : std::span(all + firsts[v], all + firsts[v + 1])) {
        int32_t* sums = reinterpret_cast<int32_t*>(tile.sums + v * tile.height) + outlier.lane;
        for (int r = 0; r < tile.height; ++r)
          sums[r * kLanes] += static_cast<uint8_t>(tile.starts[r][outlier.row]) * outlier.weight;
      }
    }
    ByteSums::finish(product, tile);
  }
};

// Four products take two multiplications.
struct SmallQuads : BesideOutliers {
  static HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) {
    // The ones come from memory, as the tile has no register left for them.
    HWY_ALIGN static constexpr auto kOnes = [] {
      std::array<int16_t, 2 * kLanes> ones{};
      ones.fill(1);
      return ones;
    }();
    auto products = NibbleQuads::add(Zero(Ints()), a, b).raw;
    asm("vpmaddwd %1, %0, %0" : "+v"(products) : "m"(kOnes));
    return Add(sum, Vector{products});
  }
};

// Eight take three.
struct SmallOctets : BesideOutliers {
  static constexpr int kWords = 2;
  struct Words {
    Vector first, second;
  };

  static HWY_INLINE Words load(const char* weights, const char* /*trailer*/) {
    return {load_words(weights), load_words(weights + 4 * kPanelWidth)};
  }
  static HWY_INLINE Words broadcast(const char* word) {
    return {broadcast_word(word), broadcast_word(word + 4)};
  }
  static HWY_INLINE Vector add_product(Vector sum, Words a, Words b) {
    const Vector first = NibbleQuads::add(Zero(Ints()), a.first, b.first);
    return Add(sum, NibbleQuads::total(NibbleQuads::add(first, a.second, b.second)));
  }
};

const ByteProducts& detect() {
  const os::X86Features features = os::x86_features();
  if (kLanes == 8 && features.has_avx_vnni) return kProducts<Vnni<kLanes == 8>>;
  if (features.has_avx512_vnni) return kProducts<Vnni<false>>;
  return kProducts<Pairs>;
}

#elif defined(__wasm_relaxed_simd__)

struct RelaxedQuads : Quads {
  static HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) {
    return {__builtin_wasm_relaxed_dot_i8x16_i7x16_add_s_i32x4(b.raw, a.raw, sum.raw)};
  }
};

// The instruction promises only 7 bits of A. What it does with the eighth is up to the engine, which must
// keep to its choice: those with sdot or VNNI are exact, and the others saturate.
const ByteProducts& detect() {
  static constexpr ByteProducts kSigned = {4, true, multiply_by<RelaxedQuads>};
  const auto is_exact = [](volatile int a, int b) {
    const auto bytes = [](int value) { return Set(Ints(), (value & 255) * 0x01010101); };
    return GetLane(RelaxedQuads::add_product(Zero(Ints()), bytes(a), bytes(b))) == 4 * a * b;
  };
  if (is_exact(255, 127) && is_exact(255, -128)) return kProducts<RelaxedQuads>;
  return is_exact(-128, 127) && is_exact(-128, -128) ? kSigned : kProducts<Pairs>;
}

#else

const ByteProducts& detect() { return kProducts<Pairs>; }

#endif

// Stores each byte, XORed with `flip` and less `offset`, and returns the sum of what it stored.
template <class T>
HWY_INLINE int32_t convert(const uint8_t* from, int64_t stride, int64_t count, uint8_t flip, int offset,
                           T* to) {
  const hn::CappedTag<uint8_t, 16> bytes;
  const hn::Repartition<uint64_t, decltype(bytes)> totals;
  auto sums = Zero(totals);
  int64_t i = 0;
  for (; stride == 1 && i + 16 <= count; i += 16) {
    const auto some = Xor(LoadU(bytes, from + i), Set(bytes, flip));
    sums = Add(sums, SumsOf8(some));
    if constexpr (sizeof(T) == 1) {
      StoreU(Sub(some, Set(bytes, offset)), bytes, to + i);
    } else {
      const hn::Repartition<T, decltype(bytes)> halves;
      StoreU(BitCast(halves, InterleaveLower(bytes, some, Zero(bytes))), halves, to + i);
      StoreU(BitCast(halves, InterleaveUpper(bytes, some, Zero(bytes))), halves, to + i + 8);
    }
  }
  auto sum = static_cast<int64_t>(GetLane(SumOfLanes(totals, sums)));
  for (; i < count; ++i) {
    const uint8_t byte = from[i * stride] ^ flip;
    to[i] = static_cast<T>(byte - offset);
    sum += byte;
  }
  return static_cast<int32_t>(sum - count * offset);
}

// Packs a group of dense rows of a whole panel, and adds them to the sums of its columns.
template <int kGroup>
void pack_group(const uint8_t* from, int64_t row_stride, uint8_t flip, int8_t* to, int32_t* sums) {
  const Ints ints;
  for (int n = 0; n < kPanelWidth; n += kLanes) {
    IntVector words = Zero(ints), sum = load_words(sums + n);
    OPKILN_UNROLL
    for (int k = 0; k < kGroup; ++k) {
      const IntVector top =
          hn::ShiftLeft<24>(Xor(PromoteTo(ints, LoadU(Bytes(), from + k * row_stride + n)), Set(ints, flip)));
      words = Or(BitCast(ints, hn::ShiftRight<8>(BitCast(hn::RebindToUnsigned<Ints>(), words))), top);
      sum = Add(sum, hn::ShiftRight<24>(top));
    }
    if constexpr (kGroup == 4) {
      StoreU(words, ints, reinterpret_cast<int32_t*>(to) + n);
    } else {
      const hn::Rebind<int16_t, Ints> pairs;
      StoreU(DemoteTo(pairs, hn::ShiftRight<16>(words)), pairs, reinterpret_cast<int16_t*>(to) + n);
    }
    StoreU(sum, ints, sums + n);
  }
}

}  // namespace

void add_row_ends(const Product& product, const IntegerTile& tile) {
  const int64_t end = 4 * product.run_length;
  const int rows = static_cast<int>(HWY_MIN(product.rows - tile.row, tile.height));
  for (int v = 0; v < tile.vectors && tile.column + v * kLanes < product.columns; ++v) {
    const IntVector by_sum = load_words(tile.trailers[v]);
    const IntVector by_zero_point = load_words(tile.trailers[v] + 4 * kPanelWidth);
    IntVector* sums = tile.sums + v * tile.height;
    for (int r = 0; r < rows; ++r) {
      sums[r] = Add(Add(sums[r], Mul(broadcast_word(tile.starts[r] + end), by_sum)),
                    Mul(broadcast_word(tile.starts[r] + end + 4), by_zero_point));
    }
  }
}

const ByteProducts& ByteProducts::portable() { return kProducts<Pairs>; }

const ByteProducts& ByteProducts::model_of_vnni() { return kProducts<ModelOfVnni>; }

// A virtual machine takes microseconds to say what its CPU is.
const ByteProducts& ByteProducts::best() {
  static constinit std::atomic<const ByteProducts*> known = nullptr;
  if (known == nullptr) known = &detect();
  return *known;
}

Outliers Outliers::of(const ByteMatrix& b, int64_t depth, int64_t columns) {
  if (HWY_TARGET > HWY_AVX2 || &ByteProducts::best() != &ByteProducts::portable()) return {};
  if (const int64_t count = count_outliers<2>(b, depth, columns); count >= 0) return {2, count};
  if (const int64_t count = count_outliers<1>(b, depth, columns); count >= 0) return {1, count};
  return {};
}

const ByteProducts& Outliers::products() const {
#if HWY_TARGET <= HWY_AVX2
  if (words != 0) return words == 2 ? kProducts<SmallOctets> : kProducts<SmallQuads>;
#endif
  return ByteProducts::best();
}

int64_t Outliers::list_size(int64_t columns) const {
  constexpr int64_t kEach = sizeof(Outlier) / sizeof(int32_t);
  return words != 0 ? vector_count(columns) + 1 + count * kEach : 0;
}

void Outliers::take(float* packed, int64_t depth, int64_t columns, int32_t* list) const {
  if (count == 0) return;
  auto* const all = reinterpret_cast<Outlier*>(list + vector_count(columns) + 1);
  int32_t taken = 0;
  for (int64_t v = 0; v < vector_count(columns); ++v) {
    int8_t* weights =
        reinterpret_cast<int8_t*>(packed) + v / 2 * panel_bytes<Quads>(depth / 4) + v % 2 * 4 * kLanes;
    for (int32_t row = 0; row < depth; row += 4 * words, weights += 4 * kPanelWidth * words) {
      for (int i = 0; i < 4 * kLanes; i += 2) {
        const auto weight_at = [&](int k) -> int8_t& { return weights[k / 4 * 4 * kPanelWidth + i + k % 4]; };
        const auto move = [&](int k) {
          all[taken++] = {row + i % 4 + k, static_cast<int16_t>(i / 4), std::exchange(weight_at(k), 0)};
        };
        words == 2 ? find_outliers<2>(weight_at, move) : find_outliers<1>(weight_at, move);
      }
    }
    list[v + 1] = taken;
  }
}

void ByteProducts::stage(const uint8_t* from, const Runs& runs, bool is_signed, int zero_point,
                         char* row) const {
  const uint8_t flip = is_signed ? 128 : 0;
  const int offset = takes_signed ? 128 : 0;
  RowEnd end = {0, zero_point + flip - offset};
  for (int64_t run = 0; run < runs.count; ++run) {
    const uint8_t* first = from + (runs.offsets != nullptr ? runs.offsets[run] : 0);
    end.sum += per_word == 4 ? convert(first, runs.stride, runs.length, flip, offset,
                                       reinterpret_cast<uint8_t*>(row) + run * runs.length)
                             : convert(first, runs.stride, runs.length, flip, 0,
                                       reinterpret_cast<int16_t*>(row) + run * runs.length);
  }
  std::memcpy(row + 4 * words(runs.count * runs.length), &end,
              sizeof end);  // The padding before it meets zeros in B.
}

int64_t ByteProducts::packed_size(int64_t depth, int64_t columns) const {
  return panel_count(columns) * kPanelWidth * (words(depth) * per_word + sizeof(RowEnd)) / 4;
}

// Σ (a - za)(b - zb) = Σ ab - zb Σ a - za Σ (b - zb)
void ByteProducts::pack(const ByteMatrix& b, int64_t depth, int64_t columns, float* packed) const {
  const int64_t group = per_word, stride = b.column_stride;
  const uint8_t flip = b.flip();
  for (int64_t column = 0; column < columns; column += kPanelWidth, packed += packed_size(depth, 1)) {
    const int64_t width = HWY_MIN(columns - column, kPanelWidth);
    auto* panel = reinterpret_cast<int8_t*>(packed);
    int32_t sums[kPanelWidth] = {};
    int64_t k = 0;
    if (built_with(Extra::kFastPaths) && stride == 1 && width == kPanelWidth && b.row_offset == nullptr) {
      for (const auto pack_rows = group == 4 ? pack_group<4> : pack_group<2>; k + group <= depth; k += group)
        pack_rows(b.data + k * b.row_stride + column, b.row_stride, flip, panel + k * kPanelWidth, sums);
    }
    for (; k < depth; ++k) {
      const int64_t offset = b.row_offset != nullptr ? (*b.row_offset)(k) : k * b.row_stride;
      if (offset < 0) continue;
      const uint8_t* from = b.data + offset + column * stride;
      int8_t* to = panel + (k & -group) * kPanelWidth + (k & (group - 1));
      for (int64_t n = 0; n < width; ++n)
        sums[n] += to[n * group] = static_cast<int8_t>(from[n * stride] ^ flip);
    }
    auto* trailer = reinterpret_cast<int32_t*>(panel + words(depth) * group * kPanelWidth);
    for (int64_t n = 0; n < width; ++n) {
      trailer[n] = -b.signed_zero_point(column + n);
      trailer[kPanelWidth + n] = static_cast<int32_t>(depth * b.signed_zero_point(column + n) - sums[n]);
    }
  }
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
