// TopK and Unique. NaN sorts after all numbers, and equal elements keep their order.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/vectorize.h"
#include "ops/indexing/runs.h"
#include "ops/kernel.h"
#include "ops/shared/lanes.h"

namespace opkiln {
namespace {

constexpr Declaration kTopK{.id = "TopK",
                            .signature = "X K? -> values indices:int64",
                            .attributes = {"axis:int k:int largest:flag sorted:flag"},
                            .arguments = {input(0, kFloats).since(11, kIntegers)}};
constexpr Declaration kUnique{.id = "Unique",
                              .since = 11,
                              .signature = "X -> Y indices:int64 inverse_indices:int64 counts:int64",
                              .attributes = {"axis:int sorted:flag"},
                              .arguments = {input(0, kNumbers | kBool | kString)}};

// A stand-in with a total order, which for a number is an unsigned integer of 32 bits or of 64.
template <class T>
auto sort_key(T x) {
  using Key = std::conditional_t<(sizeof(T) <= 4), uint32_t, uint64_t>;
  constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<Key>(x + T{0});  // The sum turns -0 into 0.
    return (bits ^ (kSign | (0 - bits / kSign))) | (0 - static_cast<Key>(std::isnan(x)));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<Key>(static_cast<Key>(x) ^ (std::is_signed_v<T> ? kSign : 0));
  } else {
    return x;
  }
}

// A key and an index. The least is the best.
struct WideCandidate {
  WideCandidate() = default;
  WideCandidate(uint64_t key, int64_t index) : key(key), place(index) {}

  int64_t index() const { return place; }
  bool operator<(const WideCandidate& other) const {
    return ((key < other.key) | ((key == other.key) & (place < other.place))) != 0;
  }

  uint64_t key;
  int64_t place;
};

// The same for 32 bits of each.
struct NarrowCandidate {
  NarrowCandidate() = default;
  NarrowCandidate(uint32_t key, int64_t index) : both(uint64_t{key} << 32 | index) {}

  int64_t index() const { return static_cast<uint32_t>(both); }
  bool operator<(const NarrowCandidate& other) const { return both < other.both; }

  uint64_t both;
};

// Puts `entering` in the place `hole` of a heap with the worst on top. Most candidates belong near the
// bottom, so the hole goes all the way down, without a branch to mispredict, and then back up.
template <class Candidate>
[[gnu::flatten, gnu::noinline]] void sink(Candidate* heap, int64_t size, int64_t hole, Candidate entering) {
  const int64_t top = hole;
  for (int64_t child = 2 * hole + 1; child < size; hole = child, child = 2 * hole + 1) {
    if (child + 1 < size) child += static_cast<int>(heap[child] < heap[child + 1]);
    heap[hole] = heap[child];
  }
  for (; hole > top && heap[(hole - 1) / 2] < entering; hole = (hole - 1) / 2)
    heap[hole] = heap[(hole - 1) / 2];
  heap[hole] = entering;
}

// The first place from `i` on that may hold something better than `worst`. Few do, so it looks at blocks.
template <class T>
int64_t skip_losers(const T* line, int64_t stride, int64_t i, int64_t length, T worst, bool wants_largest) {
  if constexpr (std::is_same_v<T, float>) {
    using Place = lanes::At<lanes::Vector<T>>;
    const T sign = wants_largest ? 1 : -1;
    for (; stride == 1 && i + lanes::kCount<T> <= length; i += lanes::kCount<T>) {
      const auto loses = Place{i}.load(line) * sign <= worst * sign;
      if (lanes::across<int32_t>(loses, [](auto a, auto b) { return a & b; }) == 0) break;
    }
  }
  while (i < length && (wants_largest ? line[i * stride] <= worst : line[i * stride] >= worst)) ++i;
  return i;
}

template <class T, class Candidate>
struct Selection {
  static constexpr int64_t kShortLine = 128, kFew = 8;

  Candidate candidate(const T* line, int64_t i) const {
    const auto key = sort_key(line[i * stride]);
    return {wants_largest ? ~key : key, i};
  }

  // Both leave the best `k` in order. The first, for a few in a short line, has no branch to mispredict.
  void select_in_turn(const T* line, NarrowCandidate* best) const {
    uint64_t all[kShortLine];
    const auto list = [&](int64_t apart) {
      vectorized(length, [&](int64_t i) {
        all[i] = NarrowCandidate(sort_key(line[i * apart]) ^ -uint32_t{wants_largest}, i).both;
      });
    };
    stride == 1 ? list(1) : list(stride);
    // Those that have been taken wrap around to the top.
    for (uint64_t taken = 0; NarrowCandidate & next : std::span(best, k)) {
      next.both = taken + lanes::fold<1>(length, UINT64_MAX, lanes::kLesser,
                                         [&](auto at) { return at.load(all) - taken; });
      taken = next.both + 1;
    }
  }

  void select(const T* line, Candidate* best) const {
    if constexpr (std::is_same_v<Candidate, NarrowCandidate>) {
      if (length <= kShortLine && k <= kFew) return select_in_turn(line, best);
    }
    select_by_heap(line, best);
  }

  void select_by_heap(const T* line, Candidate* heap) const {
    for (int64_t i = k; i-- > 0;) sink(heap, k, i, candidate(line, i));
    for (int64_t i = k;
         (i = skip_losers(line, stride, i, length, line[heap->index() * stride], wants_largest)) < length;
         ++i) {
      if (candidate(line, i) < *heap) sink(heap, k, 0, candidate(line, i));
    }
    for (int64_t i = k; --i > 0;) sink(heap, i, 0, std::exchange(heap[i], *heap));
  }

  [[gnu::flatten, gnu::noinline]] void operator()(Step step, int64_t first, int64_t last) const {
    const Selection self = *this;
    Candidate* best = step.open(candidates) + first * k;
    for (int64_t line = first; line < last; ++line) {
      const int64_t outer = stride == 1 ? line : line / stride, inner = line - outer * stride;
      const T* from = step.open(x) + outer * length * stride + inner;
      self.select(from, best);
      for (int64_t i = 0, at = outer * k * stride + inner; i < self.k; ++i, at += self.stride) {
        step.open(self.values)[at] = from[best[i].index() * self.stride];
        step.open(self.indexes)[at] = best[i].index();
      }
    }
  }

  Source<T> x;
  Handle<T> values;
  Handle<int64_t> indexes;
  Handle<Candidate> candidates;
  int64_t length, k, stride;
  bool wants_largest;
};

void top_k(Context& context) {
  const std::span<const int64_t> k = context.parameters.integers("k", 1);
  const Tensor& x = context.inputs.plain(0);
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", -1));
  require(k.size() == 1 && k[0] >= 0 && k[0] <= x.shape[axis],
          "k must be one number, from 0 to the size of the axis");
  Shape shape = x.shape;
  shape[axis] = k[0];
  const Tensor& values = context.outputs.make(0, x.type, shape);
  const auto indexes = context.outputs.make(1, kInt64, shape).as<int64_t>();
  if (shape.count() == 0) return;
  dispatch<enabled(kTopK)>(x.type, [&]<class T>() {
    const auto select = [&]<class Candidate>() {
      context.steps.run_parallel(
          shape.count() / k[0], 8 * x.shape[axis],
          Selection<T, Candidate>{x.as<T>(), values.as<T>(), indexes,
                                  context.memory.temporary<Candidate>(shape.count()), x.shape[axis], k[0],
                                  shape.count(axis + 1, x.rank()), context.attributes.flag("largest", true)});
    };
    if constexpr (sizeof(T) <= 4) {
      if (x.shape[axis] <= int64_t{UINT32_MAX}) return select.template operator()<NarrowCandidate>();
    }
    select.template operator()<WideCandidate>();
  });
}

// The parts of a plain tensor at each position of an axis.
struct Slices {
  const void* data;
  int64_t outer, count, inner;
};

template <class T>
int compare_slices(const Slices& slices, int64_t a, int64_t b) {
  const T* block = static_cast<const T*>(slices.data);
  for (int64_t outer = 0; outer < slices.outer; ++outer, block += slices.count * slices.inner) {
    for (int64_t i = 0; i < slices.inner; ++i) {
      const auto left = sort_key(block[a * slices.inner + i]);
      const auto right = sort_key(block[b * slices.inner + i]);
      if (left != right) return left < right ? -1 : 1;
    }
  }
  return 0;
}

// A stable radix sort, which passes over the bytes that all keys share.
void sort_by_keys(WideCandidate* items, WideCandidate* spare, int64_t count) {
  uint64_t differing = 0;
  for (const WideCandidate& item : std::span(items, count)) differing |= item.key ^ items->key;
  for (int shift = 0; shift < 64; shift += 8) {
    if ((differing >> shift & 255) == 0) continue;
    int64_t starts[257] = {};
    for (const WideCandidate& item : std::span(items, count)) ++starts[(item.key >> shift & 255) + 1];
    for (int byte = 0; byte < 256; ++byte) starts[byte + 1] += starts[byte];
    for (const WideCandidate& item : std::span(items, count)) spare[starts[item.key >> shift & 255]++] = item;
    std::memcpy(items, spare, count * sizeof *items);
  }
}

// Numbers are first sorted by the first of each slice, which mostly is all of it.
template <class T>
void key_slices(const Slices& slices, WideCandidate* order) {
  const bool has_keys = std::is_arithmetic_v<T> && slices.outer > 0;
  for (int64_t i = 0; i < slices.count; ++i) {
    order[i] = {0, i};
    if constexpr (std::is_arithmetic_v<T>)
      order[i].key = has_keys ? sort_key(static_cast<const T*>(slices.data)[i * slices.inner]) : 0;
  }
}

void unique(Context& context) {
  const Step step = context.parameters.read_all();
  Tensor x = context.inputs.plain(0);
  if (!context.attributes.has("axis")) x.shape = {x.count()};
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", 0));
  const int64_t count = x.shape[axis];
  const Slices slices = {step.open(x.data), x.count() == 0 ? 0 : x.shape.count(0, axis), count,
                         x.shape.count(axis + 1, x.rank())};
  auto* order = step.open(context.memory.temporary<WideCandidate>(count));
  const auto compare =
      dispatch<enabled(kUnique), int (*)(const Slices&, int64_t, int64_t)>(x.type, [&]<class T>() {
        key_slices<T>(slices, order);
        return compare_slices<T>;
      });
  const bool keys_tell_all = x.type != kString && x.count() == count;
  const auto difference = [&](const WideCandidate& a, const WideCandidate& b) {
    return a.key != b.key || keys_tell_all ? 0 : compare(slices, a.place, b.place);
  };
  sort_by_keys(order, step.open(context.memory.temporary<WideCandidate>(count)), count);
  for (WideCandidate *first = order, *last = order; !keys_tell_all && first != order + count; first = last) {
    while (last != order + count && last->key == first->key) ++last;
    std::sort(first, last, [&](const WideCandidate& a, const WideCandidate& b) {
      const int sign = difference(a, b);
      return sign != 0 ? sign < 0 : a < b;
    });
  }
  auto* first_equal = step.open(context.memory.temporary<int64_t>(count));
  int64_t distinct = 0;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_new = i == 0 || order[i - 1].key != order[i].key || difference(order[i - 1], order[i]) != 0;
    first_equal[order[i].place] = is_new ? order[i].place : first_equal[order[i - 1].place];
    distinct += is_new ? 1 : 0;
  }

  // In either order of the output, a slice is met before those that repeat it.
  auto* firsts = step.open(context.outputs.make(1, kInt64, {distinct}).as<int64_t>());
  auto* inverse = step.open(context.outputs.make(2, kInt64, {count}).as<int64_t>());
  auto* counts = step.open(context.outputs.make(3, kInt64, {distinct}).as<int64_t>());
  const bool sorted = context.attributes.flag("sorted", true);
  for (int64_t i = 0, next = 0; i < count; ++i) {
    const int64_t slice = sorted ? order[i].place : i;
    if (first_equal[slice] == slice) {
      firsts[next] = slice;
      counts[next] = 0;
      inverse[slice] = next++;
    }
    inverse[slice] = inverse[first_equal[slice]];
    ++counts[inverse[slice]];
  }

  const Source<Runs> runs =
      Runs::of(context, x.constancy, distinct, [=, bytes = plain_stride(x, axis)](Step, Runs& found) {
        for (int64_t i = 0; i < distinct; ++i) found.add(firsts[i] * bytes, bytes);
      });
  Shape shape = x.shape;
  shape[axis] = distinct;
  gather_runs(context, runs, x, axis, shape);
}

}  // namespace

OPKILN_KERNEL(TopK, top_k);
OPKILN_KERNEL(Unique, unique);

}  // namespace opkiln
