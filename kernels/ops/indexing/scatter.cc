// Operators that replace or update elements by index. Repeated indexes are applied in order.
#include <cmath>

#include "base/vectorize.h"
#include "ops/indexing/runs.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kData = input(0, kStorable);
constexpr TypeArgument kIndex = input(1, kIndexes).always(kIndexes);

void refuse_reducing_strings(Verdict& verdict) {
  require(verdict.input(0).type != kString || verdict.attributes.choice("reduction") == 0,
          "a reduction of strings");
  require(
      verdict.input(0).type != kBool || verdict.attributes.get<std::string_view>("reduction", "") != "mean",
      "a mean of bools");
}

constexpr Declaration kScatter{.id = "Scatter",
                               .since = 9,
                               .signature = "data indices:int32|int64 updates:0 -> output",
                               .attributes = {"axis:int"},
                               .arguments = {kData, kIndex}};
constexpr Declaration kScatterElements{
    .id = "ScatterElements",
    .since = 11,
    .signature = "data indices:int32|int64 updates:0 -> output",
    .attributes = {"axis:int reduction:none|add|mul|max|min reduction:none|add|mul|max|min|mean@1"},
    .arguments = {kData, kIndex},
    .classify = refuse_reducing_strings};
constexpr Declaration kScatterND{
    .id = "ScatterND",
    .since = 11,
    .signature = "data indices:int64 updates:0 -> output",
    .attributes = {"reduction:none|add|mul|max|min reduction:none|add|mul|max|min|mean@1"},
    .arguments = {kData},
    .classify = refuse_reducing_strings};
constexpr Declaration kTensorScatter{.id = "TensorScatter",
                                     .since = 24,
                                     .signature = "past_cache update:0 write_indices?:int64 -> present_cache",
                                     .attributes = {"axis:int mode:linear|circular"},
                                     .arguments = {any_input(0, kStorable)}};

enum class Reduction { kNone, kAdd, kMultiply, kMax, kMin, kMean };

template <class T>
T reduce(Reduction reduction, T a, T b) {
  if constexpr (std::is_same_v<T, bool>) {
    return reduction == Reduction::kAdd || reduction == Reduction::kMax ? a || b : a && b;
  } else {
    if (reduction == Reduction::kAdd) return a + b;
    if (reduction == Reduction::kMultiply) return a * b;
    return (reduction == Reduction::kMax ? b > a : b < a) || std::isnan(b) ? b : a;
  }
}

void replace_runs(Context& context, Source<Runs> runs, const Tensor& updates) {
  context.steps.run([runs, to = context.outputs.copy_on_write(0, 0).as<char>(), from = updates.as<char>()](
                        Step step) { step.open(runs)->scatter(step.open(to), step.open(from)); });
}

// The element itself counts as one term. Integers are summed in 64 bits, and their mean is rounded down.
template <class T>
void average_runs(Context& context, Source<Runs> runs, Source<T> updates) {
  using Sum = std::conditional_t<std::is_floating_point_v<T>, double,
                                 std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
  struct Total {
    Sum sum, terms;
  };
  const Tensor& y = context.outputs.copy_on_write(0, 0);
  context.steps.run([=, to = y.as<T>(), count = y.count(),
                     memory = context.memory.temporary<Total>(y.count())](Step step) {
    Total* totals = step.open(memory);
    for (int64_t i = 0; i < count; ++i) totals[i] = {step.open(to)[i], 1};
    const T* next = step.open(updates);
    for (const Runs::Run& run : step.open(runs)->all()) {
      const size_t first = run.offset / sizeof(T);
      for (Total& total : std::span(totals + first, run.bytes / sizeof(T)))
        total = {total.sum + *next++, total.terms + 1};
    }
    for (int64_t i = 0; i < count; ++i) {
      const Sum mean = totals[i].sum / totals[i].terms;
      step.open(to)[i] =
          static_cast<T>(std::is_integral_v<T> && mean * totals[i].terms > totals[i].sum ? mean - 1 : mean);
    }
  });
}

template <TypeSet kEnabled>
void update_runs(Context& context, Source<Runs> runs, const Shape& selected) {
  const ElementType type = context.inputs.value(0).type;
  const Tensor& updates = context.inputs.plain(2, type);
  if (updates.shape != selected) {
    fail("the updates have shape %s, not %s", updates.shape.text().chars, selected.text().chars);
  }
  const auto reduction = static_cast<Reduction>(context.attributes.choice("reduction"));
  if (reduction == Reduction::kNone) return replace_runs(context, runs, updates);
  dispatch<kEnabled - kString>(type, [&]<class T>() {
    if (reduction == Reduction::kMean) return average_runs<T>(context, runs, updates.as<T>());
    context.steps.run([runs, reduction, to = context.outputs.copy_on_write(0, 0).as<char>(),
                       from = updates.as<T>()](Step step) OPKILN_FLATTEN {
      char* data = step.open(to);
      const T* next = step.open(from);
      for (const Runs::Run& run : step.open(runs)->all()) {
        for (T& element : std::span(reinterpret_cast<T*>(data + run.offset), run.bytes / sizeof(T))) {
          element = reduce(reduction, element, *next++);
        }
      }
    });
  });
}

template <const Declaration& kKernel>
void scatter_elements(Context& context) {
  const Tensor& indexes = index_input(context, 1);
  update_runs<enabled(kKernel)>(context, runs_of_elements(context, context.inputs.plain(0), indexes),
                                indexes.shape);
}

void scatter_nd(Context& context) {
  const Shape& tuples = context.inputs.info(1).shape;
  require(tuples.rank() - 1 + context.inputs.info(0).rank() - tuples.back() <= kMaxRank,
          "the updates do not fit the indexes");
  Shape selected;
  const Source<Runs> runs =
      runs_of_tuples(context, context.inputs.plain(0), index_input(context, 1), 0, selected);
  update_runs<enabled(kScatterND)>(context, runs, selected);
}

void tensor_scatter(Context& context) {
  const Tensor& cache = context.inputs.plain(0);
  const Tensor& update = context.inputs.plain(1, cache.type);
  const int axis = cache.shape.axis(context.attributes.get<int64_t>("axis", -2));
  const bool circular = context.attributes.choice("mode") == 1;
  const int64_t capacity = cache.shape[axis];
  const int64_t length = update.shape[axis];
  Shape expected = cache.shape;
  expected[axis] = length;
  require(axis > 0 && update.shape == expected && length <= capacity, "the update does not fit the cache");
  const Tensor starts =
      context.inputs.has(2) ? index_input(context, 2) : Tensor{.constancy = Constancy::kWeight};
  require(!context.inputs.has(2) || starts.shape == Shape{cache.shape[0]},
          "each sample needs one write index");

  const int64_t lines = update.count() == 0 ? 0 : cache.shape.count(0, axis);
  const int64_t per_sample = cache.shape.count(1, axis);
  const Source<Runs> runs = Runs::of(
      context, starts.constancy, 2 * lines, [=, bytes = plain_stride(cache, axis)](Step step, Runs& found) {
        for (int64_t line = 0; line < lines; ++line) {
          int64_t start = starts.data != nullptr ? Contents(step, starts).integer(line / per_sample) : 0;
          require(start >= 0 && (circular || start <= capacity - length), "a write index is out of range");
          start %= capacity;
          const int64_t wrapped = start + length > capacity ? start + length - capacity : 0;
          found.add((line * capacity + start) * bytes, (length - wrapped) * bytes);
          if (wrapped != 0) found.add(line * capacity * bytes, wrapped * bytes);
        }
      });
  replace_runs(context, runs, update);
}

}  // namespace

OPKILN_KERNEL(Scatter, scatter_elements<kScatter>);
OPKILN_KERNEL(ScatterElements, scatter_elements<kScatterElements>);
OPKILN_KERNEL(ScatterND, scatter_nd);
OPKILN_KERNEL(TensorScatter, tensor_scatter);

}  // namespace opkiln
