// Operators that look each element up among categories.
#include "base/vectorize.h"
#include "ops/classical/scores.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kMlLabelEncoder{
    .id = "MlLabelEncoder",
    .signature = "X -> Y:any",
    .attributes =
        {"classes_strings:strings default_float:float default_int64:int default_string:string "
         "default_tensor:tensor keys_floats:floats keys_int64s:ints keys_strings:strings keys_tensor:tensor "
         "values_floats:floats values_int64s:ints values_strings:strings values_tensor:tensor"},
    .arguments = {any_input(0, kFeatureTypes | kInt16 | kString)}};
constexpr Declaration kMlCategoryMapper{
    .id = "MlCategoryMapper",
    .signature = "X -> Y:any",
    .attributes = {"cats_int64s!:ints cats_strings!:strings default_int64:int default_string:string"},
    .arguments = {any_input(0, kInt64 | kString)}};
constexpr Declaration kMlOneHotEncoder{.id = "MlOneHotEncoder",
                                       .signature = "X -> Y:float",
                                       .attributes = {"cats_int64s:ints cats_strings:strings zeros:flag"},
                                       .arguments = {any_input(0, kFeatureTypes | kString)}};

// The element that stands for what has no key.
Source<void> default_for(Context& context, ElementType type) {
  if (const Tensor given = listed(context, {"default_tensor"}); given.count() > 0) {
    require(given.type == type, "default_tensor must have the type of the values");
    return given.data;
  }
  const auto integer = context.attributes.get<int64_t>("default_int64", -1);
  const auto real = context.attributes.get<float>("default_float", -0.0F);
  switch (type) {
    case kString:
      return &context.memory.keep(context.attributes.get<std::string_view>("default_string", "_Unused"));
    case kFloat: return &context.memory.keep(real);
    case kDouble: return &context.memory.keep(double{real});
    default: return &context.memory.keep(integer);  // A narrower integer is its first bytes.
  }
}

void translate(Context& context, const Tensor& keys, const Tensor& values) {
  const Tensor& x = context.inputs.plain(0);
  require(keys.type == x.type, "the keys must have the input's type");
  require(keys.count() == values.count(), "there must be a value for each key");
  const Vocabulary* vocabulary = &vocabulary_of(context, keys);
  context.steps.run([=, y = context.outputs.make(0, values.type, x.shape).data,
                     otherwise = default_for(context, values.type),
                     size = stored_size(values.type)](Step step) OPKILN_FLATTEN {
    const Vocabulary words = *vocabulary;
    const Contents elements(step, x);
    const char *all = step.open(values.as<char>()), *other = step.open(otherwise.as<const char>());
    with_element_size(size, [&, to = step.open(y.as<char>())](auto bytes) {
      for (int64_t i = 0, count = x.count(); i < count; ++i) {
        const int64_t found = words.find(elements, i);
        std::memcpy(to + i * bytes, found >= 0 ? all + found * bytes : other, bytes);
      }
    });
  });
}

void translate_either_way(Context& context, const Tensor& strings, const Tensor& integers) {
  const bool from_strings = context.inputs.value(0).type == kString;
  translate(context, from_strings ? strings : integers, from_strings ? integers : strings);
}

// In opset 1 the integers are the positions of the strings.
void label_encoder(Context& context) {
  if (const Tensor classes = listed(context, {"classes_strings"}); classes.count() > 0) {
    auto* positions = context.memory.table<int64_t>(classes.count());
    for (int64_t i = 0; i < classes.count(); ++i) positions[i] = i;
    return translate_either_way(context, classes,
                                {.type = kInt64, .data = positions, .shape = classes.shape});
  }
  translate(context, listed(context, {"keys_floats", "keys_int64s", "keys_strings", "keys_tensor"}),
            listed(context, {"values_strings", "values_int64s", "values_floats", "values_tensor"}));
}

void category_mapper(Context& context) {
  translate_either_way(context, listed(context, {"cats_strings"}), listed(context, {"cats_int64s"}));
}

void one_hot_encoder(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const Tensor categories = listed(context, {x.type == kString ? "cats_strings" : "cats_int64s"});
  require(categories.count() > 0, "there are no categories of the input's type");
  const Vocabulary* vocabulary = &vocabulary_of(context, categories);
  Shape shape = x.shape;
  shape.push(categories.count());
  const Tensor& y = context.outputs.make(0, kFloat, shape);
  context.steps.clear(y.view());
  context.steps.run([=, to = y.as<float>(), allows_others = context.attributes.flag("zeros", true)](Step step)
                        OPKILN_FLATTEN {
                          for (int64_t i = x.count(); i-- > 0;) {
                            const int64_t found = vocabulary->find({step, x}, i);
                            require(found >= 0 || allows_others, "an element is in no category");
                            if (found >= 0) step.open(to)[i * categories.shape[0] + found] = 1;
                          }
                        });
}

}  // namespace

OPKILN_KERNEL(MlLabelEncoder, label_encoder);
OPKILN_KERNEL(MlCategoryMapper, category_mapper);
OPKILN_KERNEL(MlOneHotEncoder, one_hot_encoder);

}  // namespace opkiln
