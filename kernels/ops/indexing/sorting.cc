// TopK and Unique. NaN sorts after all numbers, and equal elements keep their order.
#include <algorithm>
#include <bit>
#include <cmath>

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

// A stand-in with a total order. It is an unsigned integer for all numbers, so that they share one heap.
template <class T>
auto sort_key(T x) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<uint64_t>(x + 0.0);  // The sum turns -0 into 0.
    return std::isnan(x) ? ~uint64_t{0} : (bits & kSign) != 0 ? ~bits : bits | kSign;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(x) ^ (std::is_signed_v<T> ? kSign : 0);
  } else {
    return x;
  }
}

// The least one is the best.
struct Candidate {
  uint64_t key;
  int64_t index;

  bool operator<(const Candidate& other) const {
    return ((key < other.key) | ((key == other.key) & (index < other.index))) != 0;
  }
};

// Puts `entering` in the place `hole` of a heap with the worst on top. Most candidates belong near the
// bottom, so the hole goes all the way down, without a branch to mispredict, and then back up.
[[gnu::flatten]] void sink(Candidate* heap, int64_t size, int64_t hole, Candidate entering) {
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
[[gnu::flatten]] int64_t skip_losers(const T* line, int64_t i, int64_t length, T worst, bool wants_largest) {
  if constexpr (std::is_same_v<T, float>) {
    using Place = lanes::At<lanes::Vector<T>>;
    const T sign = wants_largest ? 1 : -1;
    for (; i + lanes::kCount<T> <= length; i += lanes::kCount<T>) {
      const auto loses = Place{i}.load(line) * sign <= worst * sign;
      if (lanes::across<int32_t>(loses, [](auto a, auto b) { return a & b; }) == 0) break;
    }
  }
  while (i < length && (wants_largest ? line[i] <= worst : line[i] >= worst)) ++i;
  return i;
}

// Each line along the axis has a heap of its best `k` so far.
template <class T>
struct Selection {
  Source<T> x;
  Handle<T> values;
  Handle<int64_t> indexes;
  Handle<Candidate> heaps;
  int64_t length, k, stride;
  uint64_t flip;

  void operator()(Step step, int64_t first, int64_t last) const {
    Candidate* heap = step.open(heaps) + first * k;
    for (int64_t line = first; line < last; ++line) {
      const T* from = step.open(x) + line / stride * length * stride + line % stride;
      for (int64_t i = k; i-- > 0;) sink(heap, k, i, {sort_key(from[i * stride]) ^ flip, i});
      for (int64_t i = k; i < length; ++i) {
        if (stride == 1) i = skip_losers(from, i, length, from[heap->index], flip != 0);
        if (i == length) break;
        const uint64_t key = sort_key(from[i * stride]) ^ flip;
        if (key < heap->key) sink(heap, k, 0, {key, i});
      }
      const int64_t start = line / stride * k * stride + line % stride;
      for (int64_t i = k; i-- > 0;) {
        step.open(values)[start + i * stride] = from[heap->index * stride];
        step.open(indexes)[start + i * stride] = heap->index;
        sink(heap, i, 0, heap[i]);
      }
    }
  }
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
    context.steps.run_parallel(
        shape.count() / k[0], 8 * x.shape[axis],
        Selection<T>{x.as<T>(), values.as<T>(), indexes, context.memory.temporary<Candidate>(shape.count()),
                     x.shape[axis], k[0], shape.count(axis + 1, x.rank()),
                     context.attributes.flag("largest", true) ? ~uint64_t{0} : 0});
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

void unique(Context& context) {
  const Step step = context.parameters.read_all();
  Tensor x = context.inputs.plain(0);
  if (!context.attributes.has("axis")) x.shape = {x.count()};
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", 0));
  const int64_t count = x.shape[axis];
  const Slices slices = {step.open(x.data), x.count() == 0 ? 0 : x.shape.count(0, axis), count,
                         x.shape.count(axis + 1, x.rank())};
  const auto compare = dispatch<enabled(kUnique), int (*)(const Slices&, int64_t, int64_t)>(
      x.type, []<class T>() { return compare_slices<T>; });

  auto* order = step.open(context.memory.temporary<int64_t>(count));
  for (int64_t i = 0; i < count; ++i) order[i] = i;
  std::sort(order, order + count, [&](int64_t a, int64_t b) {
    const int sign = compare(slices, a, b);
    return sign != 0 ? sign < 0 : a < b;
  });
  auto* first_equal = step.open(context.memory.temporary<int64_t>(count));
  int64_t distinct = 0;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_new = i == 0 || compare(slices, order[i - 1], order[i]) != 0;
    first_equal[order[i]] = is_new ? order[i] : first_equal[order[i - 1]];
    distinct += is_new ? 1 : 0;
  }

  // In either order of the output, a slice is met before those that repeat it.
  auto* firsts = step.open(context.outputs.make(1, kInt64, {distinct}).as<int64_t>());
  auto* inverse = step.open(context.outputs.make(2, kInt64, {count}).as<int64_t>());
  auto* counts = step.open(context.outputs.make(3, kInt64, {distinct}).as<int64_t>());
  const bool sorted = context.attributes.flag("sorted", true);
  for (int64_t i = 0, next = 0; i < count; ++i) {
    const int64_t slice = sorted ? order[i] : i;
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
