// The operators that make or take maps.
#include <algorithm>
#include <cstdio>
#include <numeric>

#include "ops/elementwise/number_text.h"
#include "ops/kernel.h"
#include "ops/shared/vocabulary.h"
#include "types/convert.h"

namespace opkiln {
namespace {

constexpr Declaration kMlZipMap{.id = "MlZipMap",
                                .signature = "X:float -> Z:any",
                                .attributes = {"classlabels_int64s:ints classlabels_strings:strings"}};
constexpr Declaration kMlDictVectorizer{.id = "MlDictVectorizer",
                                        .signature = "X -> Y:any",
                                        .attributes = {"int64_vocabulary:ints string_vocabulary:strings"}};
constexpr Declaration kMlCastMap{
    .id = "MlCastMap",
    .signature = "X -> Y:any",
    .attributes = {"cast_to:TO_FLOAT|TO_STRING|TO_INT64 map_form:DENSE|SPARSE max_map:int"}};

using Kind = Tensor::Kind;

// The positions of a map's keys in their order, which is that of ONNX Runtime's maps. Of equal keys only the
// last is there.
std::span<int64_t> sorted_positions(Step step, const Tensor& keys, Arena& arena) {
  const std::span<int64_t> order = arena.array<int64_t>(keys.count());
  const Contents all(step, keys);
  const auto is_less = [&](int64_t a, int64_t b) {
    return keys.type == kString ? all.as<std::string_view>()[a] < all.as<std::string_view>()[b]
                                : all.integer(a) < all.integer(b);
  };
  const auto precedes = [&](int64_t a, int64_t b) { return a > b ? !is_less(b, a) : is_less(a, b); };
  std::iota(order.begin(), order.end(), 0);
  std::ranges::make_heap(order, precedes);  // A heap takes less code than std::sort.
  std::ranges::sort_heap(order, precedes);
  const auto repeats = [&](int64_t a, int64_t b) { return !is_less(a, b); };
  return order.first(std::unique(order.begin(), order.end(), repeats) - order.begin());
}

void zip_map(Context& context) {
  struct Keys {
    std::span<int64_t> columns;
    Tensor sorted;
  };
  const Tensor& x = context.inputs.plain(0, kFloat);
  const Tensor labels = listed(context, {"classlabels_strings", "classlabels_int64s"});
  require((x.rank() == 1 || x.rank() == 2) && labels.count() > 0 && x.shape.back() == labels.count(),
          "the input does not fit the labels");
  const Keys* keys = &context.memory.once([&](Step step, Arena& arena) {
    Keys made = {sorted_positions(step, labels, arena), labels};
    made.sorted.shape = {std::ssize(made.columns)};
    made.sorted.data = arena.allocate(made.sorted.bytes(), 1);
    for (int64_t i = 0; i < made.sorted.count(); ++i) {
      copy_element(step.open(made.sorted.data), i, step.open(labels.data), made.columns[i],
                   stored_size(labels.type));
    }
    return made;
  });
  const int64_t rows = x.count() / labels.count(), size = keys->sorted.count();
  const Handle<float> values = context.memory.scratch<float>(rows * size);
  auto* halves = context.memory.table<Tensor>(2 * rows);
  const std::span<Tensor> maps = context.outputs.make_sequence(0, kUndefined, rows);
  for (int64_t row = 0; row < rows; ++row, halves += 2) {
    halves[0] = keys->sorted;
    halves[1] = {.kind = Kind::kTensor, .type = kFloat, .data = values + row * size, .shape = {size}};
    maps[row] = {.kind = Kind::kMap, .type = labels.type, .data = halves, .shape = {2}};
  }
  context.steps.run([=, from = x.as<float>(), width = labels.count()](Step step) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < size; ++i)
        step.open(values)[row * size + i] = step.open(from)[row * width + keys->columns[i]];
    }
  });
}

// Its keys, and its values.
std::span<const Tensor> map_input(const Context& context) {
  require(context.inputs.value(0).kind == Kind::kMap, "the input must be a map");
  return context.inputs.value(0).items();
}

void dict_vectorizer(Context& context) {
  const Step step = context.parameters.read_all();
  const Tensor &keys = map_input(context)[0], &values = map_input(context)[1];
  const Tensor words = listed(context, {keys.type == kString ? "string_vocabulary" : "int64_vocabulary"});
  const Vocabulary present(step, keys, context.memory.arena());
  const Tensor& y = context.outputs.make(0, values.type, {1, words.count()});
  std::memset(step.open(y.data), 0, y.bytes());
  for (int64_t i = 0; i < words.count(); ++i) {
    const int64_t found = present.find({step, words}, i);
    if (found >= 0)
      copy_element(step.open(y.data), i, step.open(values.data), found, stored_size(values.type));
  }
}

template <class T>
T cast_value(Contents values, ElementType type, int64_t index, Arena& arena) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    if (type == kString) return values.as<T>()[index];
    char text[320];  // The greatest double has 309 digits.
    std::snprintf(text, sizeof text, "%f", values.number(index));
    return arena.copy(text);
  } else {
    if (type != kString) return converted<T>(values.number(index));
    const std::string_view text = values.as<std::string_view>()[index];
    return std::is_integral_v<T> ? static_cast<T>(parse_integer(text)) : converted<T>(parse_real(text));
  }
}

template <class T>
void cast_map_to(Context& context, ElementType type, T padding) {
  const Step step = context.parameters.read_all();
  const Tensor &keys = map_input(context)[0], &values = map_input(context)[1];
  require(keys.type == kInt64, "the keys must be int64");
  const std::span<const int64_t> order = sorted_positions(step, keys, context.memory.arena());
  const bool is_sparse = context.attributes.choice("map_form") == 1;
  const int64_t size = is_sparse ? context.attributes.get<int64_t>("max_map", 1) : std::ssize(order);
  T* y = step.open(context.outputs.make(0, type, {1, size}).template as<T>());
  std::fill_n(y, size, padding);
  for (int64_t i = 0; i < std::ssize(order); ++i) {
    const int64_t place = is_sparse ? Contents(step, keys).integer(order[i]) : i;
    require(place >= 0, "a key is negative");
    if (place < size) y[place] = cast_value<T>({step, values}, values.type, order[i], context.memory.arena());
  }
}

void cast_map(Context& context) {
  switch (context.attributes.choice("cast_to")) {
    case 0: return cast_map_to(context, kFloat, 0.0F);
    case 1: return cast_map_to<std::string_view>(context, kString, "0.f");
    default: return cast_map_to<int64_t>(context, kInt64, 0);
  }
}

}  // namespace

OPKILN_KERNEL(MlZipMap, zip_map);
OPKILN_KERNEL(MlDictVectorizer, dict_vectorizer);
OPKILN_KERNEL(MlCastMap, cast_map);

}  // namespace opkiln
