// Operators that make a tensor from a few parameters. Their outputs are constants until those change.
#include <cmath>

#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kBound = input(0, kFloats | kIndexes | kInt16).always(kInt64);

constexpr Declaration kConstantOfShape{
    .id = "ConstantOfShape",
    .since = 9,
    .signature = "shape -> output:value|float",
    .attributes = {"value:tensor"},
    .arguments = {output(0, kStorable - kString).shared(Sharing::kAll).always(kIndexes)}};
constexpr Declaration kRange{.id = "Range",
                             .since = 11,
                             .signature = "start limit:0 delta:0 -> output",
                             .attributes = {"stash_type:int"},
                             .arguments = {kBound}};
constexpr Declaration kMsRange{
    .id = "MsRange", .signature = "start limit:0 delta?:0 -> Y", .arguments = {kBound}};
constexpr Declaration kEyeLike{.id = "EyeLike",
                               .since = 9,
                               .signature = "input -> output:dtype|0",
                               .attributes = {"dtype:int k:int"},
                               .arguments = {output(0, kNumbers | kBool)}};

void constant_of_shape(Context& context) {
  const Shape shape = context.parameters.integers(0);
  context.outputs.ignore_contents();
  const Tensor* value = context.parameters.tensor_attribute("value");
  if (value == nullptr) return context.steps.clear(context.outputs.make(0, kFloat, shape).view());
  require(value->count() == 1, "the value must have one element");
  context.steps.fill(context.outputs.make(0, value->type, shape).view(), value->data);
}

template <class T>
int64_t range_length(T start, T limit, T delta) {
  require(delta != 0, "delta cannot be 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  if constexpr (std::is_integral_v<T>) {
    // Unsigned, as the distance between two int64 may be no int64.
    const auto wide = [](T x) { return static_cast<uint64_t>(x); };
    const uint64_t distance = delta > 0 ? wide(limit) - wide(start) : wide(start) - wide(limit);
    return static_cast<int64_t>((distance - 1) / (delta > 0 ? wide(delta) : -wide(delta)) + 1);
  } else {
    const double length = std::ceil((static_cast<double>(limit) - start) / delta);
    require(length < 0x1p62, "the range has no end");
    return static_cast<int64_t>(length);
  }
}

template <const Declaration& kKernel>
void range(Context& context) {
  const ElementType type = context.inputs.value(0).type;
  dispatch<enabled(kKernel)>(type, [&]<class T>() {
    T parameters[] = {0, 0, 1};  // Only com.microsoft's may leave out delta.
    for (int i = 0; i < (context.inputs.has(2) ? 3 : 2); ++i) {
      require(context.inputs.plain(i, type).count() == 1,
              "start, limit and delta must have one element each");
      parameters[i] = *context.parameters.read(i).as<T>();
    }
    context.outputs.ignore_contents();
    const auto [start, limit, delta] = parameters;
    const int64_t length = range_length(start, limit, delta);
    context.steps.run([=, first = start, stride = delta,
                       y = context.outputs.make(0, type, {length}).template as<T>()](Step step) {
      for (int64_t i = 0; i < length; ++i)
        step.open(y)[i] = static_cast<T>(first + static_cast<T>(i) * stride);
    });
  });
}

void eye_like(Context& context) {
  context.outputs.ignore_contents();
  const Tensor& x = context.inputs.tensor(0);
  require(x.rank() == 2, "the input must be a matrix");
  const ElementType type =
      element_type(context.attributes.get<int64_t>("dtype", static_cast<int64_t>(x.type)));
  const auto diagonal = context.attributes.get<int64_t>("k", 0);
  const Tensor& y = context.outputs.make(0, type, x.shape);
  context.steps.clear(y.view());
  dispatch<enabled(kEyeLike)>(type, [&]<class T>() {
    context.steps.run([=, rows = x.shape[0], columns = x.shape[1], to = y.as<T>()](Step step) {
      for (int64_t row = 0; row < rows && columns > 0; ++row) {
        if (diagonal >= -row && diagonal < columns - row) step.open(to)[row * columns + row + diagonal] = 1;
      }
    });
  });
}

}  // namespace

OPKILN_KERNEL(ConstantOfShape, constant_of_shape);
OPKILN_KERNEL(Range, range<kRange>);
OPKILN_KERNEL(MsRange, range<kMsRange>);
OPKILN_KERNEL(EyeLike, eye_like);

}  // namespace opkiln
