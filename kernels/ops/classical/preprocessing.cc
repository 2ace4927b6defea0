// The numeric steps of a classical pipeline, before its model.
#include <algorithm>
#include <cmath>

#include "base/vectorize.h"
#include "ops/classical/scores.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kFeatures = input(0, kFeatureTypes);

constexpr Declaration kMlScaler{.id = "MlScaler",
                                .signature = "X -> Y:float",
                                .attributes = {"offset:floats scale:floats"},
                                .arguments = {kFeatures}};
constexpr Declaration kMlNormalizer{.id = "MlNormalizer",
                                    .signature = "X -> Y:float",
                                    .attributes = {"norm:MAX|L1|L2"},
                                    .arguments = {kFeatures}};
constexpr Declaration kMlBinarizer{
    .id = "MlBinarizer", .attributes = {"threshold:float"}, .arguments = {kFeatures}};
constexpr Declaration kMlImputer{.id = "MlImputer",
                                 .attributes = {"imputed_value_floats:floats imputed_value_int64s:ints "
                                                "replaced_value_float:float replaced_value_int64:int"},
                                 .arguments = {kFeatures}};
constexpr Declaration kMlFeatureVectorizer{.id = "MlFeatureVectorizer",
                                           .signature = "X others* -> Y:float",
                                           .attributes = {"inputdimensions!:ints"},
                                           .arguments = {any_input(0, kFeatureTypes)}};
constexpr Declaration kMlArrayFeatureExtractor{.id = "MlArrayFeatureExtractor",
                                               .signature = "X Y:int64 -> Z",
                                               .arguments = {any_input(0, kFeatureTypes | kString)}};

// An attribute with one element for all features, or one for each.
template <class T>
struct PerFeature {
  PerFeature(const Context& context, const char* name, const Tensor& x) {
    const std::span<const T> list = context.attributes.list<T>(name);
    values = list.data();
    count = std::ssize(list);
    if (count != 1 && (count == 0 || count != x.shape[x.rank() > 1 ? 1 : 0]))
      fail("%s does not fit the input", name);
  }

  const T* values;
  int64_t count;
};

// Sets each element to `function(x, feature)`, for `features` that repeat.
template <class T, class Function>
void map_features(Context& context, ElementType type, int64_t features, const Function& function) {
  const Tensor& x = context.inputs.plain(0);
  const auto y = context.outputs.make(0, type, x.shape).as<std::invoke_result_t<Function, T, int64_t>>();
  context.steps.run([=, from = x.as<T>(), count = x.count()](Step step) OPKILN_FLATTEN {
    for (int64_t first = 0; first < count; first += features) {
      vectorized(features, [function, row = step.open(from) + first, to = step.open(y) + first](int64_t i) {
        to[i] = function(row[i], i);
      });
    }
  });
}

void scaler(Context& context) {
  const Tensor& x = context.inputs.value(0);
  const PerFeature<float> offset(context, "offset", x), scale(context, "scale", x);
  dispatch<enabled(kMlScaler)>(x.type, [&]<class T>() {
    map_features<T>(context, kFloat, std::max(offset.count, scale.count), [=](T value, int64_t i) {
      return static_cast<float>((value - offset.values[offset.count > 1 ? i : 0]) *
                                scale.values[scale.count > 1 ? i : 0]);
    });
  });
}

void imputer(Context& context) {
  const Tensor& x = context.inputs.value(0);
  dispatch<enabled(kMlImputer)>(x.type, [&]<class T>() {
    constexpr bool kIsReal = std::is_floating_point_v<T>;
    using Listed = std::conditional_t<kIsReal, float, int64_t>;
    const PerFeature<Listed> imputed(context, kIsReal ? "imputed_value_floats" : "imputed_value_int64s", x);
    const auto missing =
        context.attributes.get<Listed>(kIsReal ? "replaced_value_float" : "replaced_value_int64", 0);
    map_features<T>(context, x.type, imputed.count, [=](T value, int64_t i) {
      const auto stand_in = static_cast<T>(imputed.values[i]);
      return ((value == missing) | (std::isnan(value) & std::isnan(missing))) != 0 ? stand_in : value;
    });
  });
}

void binarizer(Context& context) {
  const float threshold = context.attributes.get<float>("threshold", 0);
  map_input<enabled(kMlBinarizer)>(context, [=](auto x) { return x > threshold; });
}

void normalizer(Context& context) {
  enum { kMax, kL1, kL2 };
  const Rows<float> rows = rows_of<float, enabled(kMlNormalizer)>(context);
  const Handle<float> output = context.outputs.make(0, kFloat, context.inputs.value(0).shape).as<float>();
  context.steps.run([=, norm = context.attributes.choice("norm")](Step step) {
    for (int64_t row = 0; row < rows.count; ++row) {
      const std::span<const float> x(rows.at(step, row), rows.width);
      float size = norm == kMax ? std::numeric_limits<float>::lowest() : 0;
      for (const float value : x)
        size = norm == kMax ? std::max(size, value) : size + (norm == kL1 ? std::fabs(value) : value * value);
      size = size == 0 ? 1 : norm == kL2 ? std::sqrt(size) : size;
      for (int64_t i = 0; i < rows.width; ++i) step.open(output)[row * rows.width + i] = x[i] / size;
    }
  });
}

// Each input is cut or padded to its listed width.
void feature_vectorizer(Context& context) {
  const std::span<const int64_t> widths = context.attributes.list<int64_t>("inputdimensions");
  require(std::ssize(widths) == context.inputs.count(), "inputdimensions must have a size for each input");
  int64_t total = 0;
  for (const int64_t width : widths) total += Shape{width}.count();
  const auto rows_in = [](const Tensor& x) { return x.rank() > 1 ? x.shape[0] : 1; };
  const int64_t rows = rows_in(context.inputs.value(0));
  Handle<float> output = context.outputs.make(0, kFloat, {rows, total}).as<float>();
  for (int index = 0; index < context.inputs.count(); output += widths[index++]) {
    const Tensor& x = context.inputs.plain(index);
    require(rows_in(x) == rows && kFeatureTypes.contains(x.type),
            "the inputs must be numbers, in equally many rows");
    const int64_t width = widths[index], given = x.shape.count(x.rank() > 1 ? 1 : 0, x.rank());
    dispatch<kFeatureTypes>(x.type, [&]<class T>() {
      context.steps.run([=, from = x.as<T>(), used = std::min(width, given)](Step step) OPKILN_FLATTEN {
        for (int64_t row = 0; row < rows; ++row) {
          float* to = step.open(output) + row * total;
          vectorized(used, [to, part = step.open(from) + row * given](int64_t i) {
            to[i] = static_cast<float>(part[i]);
          });
          std::fill(to + used, to + width, 0.0F);
        }
      });
    });
  }
}

void array_feature_extractor(Context& context) {
  const Tensor &x = context.inputs.plain(0), &indexes = context.inputs.plain(1, kInt64);
  require(x.rank() > 0, "the input has no axis");
  Shape shape = x.rank() == 1 ? Shape{1} : x.shape.slice(0, x.rank() - 1);
  const int64_t rows = shape.count(), width = x.shape.back(), count = indexes.count();
  shape.push(count);
  context.steps.run([=, from = x.data, to = context.outputs.make(0, x.type, shape).data,
                     chosen = indexes.as<int64_t>(), size = stored_size(x.type)](Step step) OPKILN_FLATTEN {
    const std::span<const int64_t> columns(step.open(chosen), count);
    for (const int64_t index : columns) require(index >= 0 && index < width, "an index is out of range");
    with_element_size(size, [&](auto bytes) {
      const char* row = step.open(from.as<char>());
      char* next = step.open(to.as<char>());
      for (int64_t left = rows; left > 0; --left, row += width * bytes) {
        for (const int64_t index : columns) std::memcpy(next, row + index * bytes, bytes), next += bytes;
      }
    });
  });
}

}  // namespace

OPKILN_KERNEL(MlScaler, scaler);
OPKILN_KERNEL(MlImputer, imputer);
OPKILN_KERNEL(MlBinarizer, binarizer);
OPKILN_KERNEL(MlNormalizer, normalizer);
OPKILN_KERNEL(MlFeatureVectorizer, feature_vectorizer);
OPKILN_KERNEL(MlArrayFeatureExtractor, array_feature_extractor);

}  // namespace opkiln
