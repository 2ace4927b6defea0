// Loops over the compiler's own vector types, for sums and maxima that must stay in registers, which
// `vectorized` cannot promise. A loop's body is generic: it is given whole vectors, and single elements at
// the end of a row. Mark the caller [[gnu::flatten]].
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace opkiln::lanes {

#if defined(__AVX512BW__)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

// Independent sums that hide the latency of an addition.
inline constexpr int kChains = 4;

template <class T, int kBytes>
struct Packed {
  typedef T Type __attribute__((vector_size(kBytes)));  // GCC ignores the attribute in a `using`.
};

template <class T>
inline constexpr bool kHasVectors = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

template <class T>
using Vector = typename Packed<T, kVectorBytes>::Type;

template <class T>
inline constexpr int kCount = kVectorBytes / sizeof(T);

// A place in a row, and how much is handled there: V is a vector or one element.
template <class V>
struct At {
  int64_t index;

  template <class T>
  V load(const T* row) const {
    V value;
    std::memcpy(&value, row + index, sizeof value);
    return value;
  }
  template <class T>
  void store(T* row, V value) const {
    std::memcpy(row + index, &value, sizeof value);
  }
  template <class T>
  static V splat(T value) {
    return value - V{};
  }
};

// Calls `body(at)` for places that cover [first, last).
template <class T, class Body>
void each(int64_t first, int64_t last, const Body& body) {
  if constexpr (kHasVectors<T>) {
    for (; first + kCount<T> <= last; first += kCount<T>) body(At<Vector<T>>{first});
  }
  for (; first < last; ++first) body(At<T>{first});
}

// Combines the lanes of a vector, half against half.
template <class T, class V, class Combine>
T across(V vector, const Combine& combine) {
  if constexpr (sizeof(V) == 2 * sizeof(T)) {
    return combine(T{vector[0]}, T{vector[1]});
  } else {
    typename Packed<T, sizeof(V) / 2>::Type halves[2];
    std::memcpy(halves, &vector, sizeof vector);
    return across<T>(combine(halves[0], halves[1]), combine);
  }
}

// Combines `term(at)` over a row, in no fixed order. A costly term needs only one chain.
template <int kUsedChains = kChains, class T, class Combine, class Term>
T fold(int64_t count, T identity, const Combine& combine, const Term& term) {
  T result = identity;
  int64_t i = 0;
  if constexpr (kHasVectors<T>) {
    using Place = At<Vector<T>>;
    if (count >= kCount<T>) {
      Vector<T> a = Place::splat(identity);
      if constexpr (kUsedChains > 1) {
        Vector<T> b = a, c = a, d = a;
        for (; i + kChains * kCount<T> <= count; i += kChains * kCount<T>) {
          a = combine(a, term(Place{i}));
          b = combine(b, term(Place{i + kCount<T>}));
          c = combine(c, term(Place{i + 2 * kCount<T>}));
          d = combine(d, term(Place{i + 3 * kCount<T>}));
        }
        a = combine(combine(a, b), combine(c, d));
      }
      for (; i + kCount<T> <= count; i += kCount<T>) a = combine(a, term(Place{i}));
      result = across<T>(a, combine);
    }
  }
  for (; i < count; ++i) result = combine(result, static_cast<T>(term(At<T>{i})));
  return result;
}

// Combines several rows into one, column by column. `rows(visit)` calls `visit(row)` for each row,
// `step(at, so_far, row)` takes one in, and `finish(at, result)` stores the outcome.
template <class T, class Rows, class Step, class Finish>
void fold_rows(int64_t columns, T identity, const Rows& rows, const Step& step, const Finish& finish) {
  int64_t i = 0;
  if constexpr (kHasVectors<T> && kChains > 1) {
    using Place = At<Vector<T>>;
    for (; i + kChains * kCount<T> <= columns; i += kChains * kCount<T>) {
      const Place at[] = {{i}, {i + kCount<T>}, {i + 2 * kCount<T>}, {i + 3 * kCount<T>}};
      Vector<T> a = Place::splat(identity), b = a, c = a, d = a;
      rows([&](const auto& row) {
        a = step(at[0], a, row);
        b = step(at[1], b, row);
        c = step(at[2], c, row);
        d = step(at[3], d, row);
      });
      finish(at[0], a);
      finish(at[1], b);
      finish(at[2], c);
      finish(at[3], d);
    }
  }
  each<T>(i, columns, [&](auto at) {
    auto result = at.splat(identity);
    rows([&](const auto& row) { result = step(at, result, row); });
    finish(at, result);
  });
}

inline constexpr auto kPlus = []<class V>(V a, V b) -> V { return a + b; };

// These two pass over a NaN in `b`.
inline constexpr auto kGreater = []<class V>(V a, V b) -> V { return b > a ? b : a; };
inline constexpr auto kLesser = []<class V>(V a, V b) -> V { return b < a ? b : a; };

// Where maxima and minima start from.
template <class T, class Limits = std::numeric_limits<T>>
inline constexpr T kLowest = Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::min();
template <class T, class Limits = std::numeric_limits<T>>
inline constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();

}  // namespace opkiln::lanes
