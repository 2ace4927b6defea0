// The Reduce operators and the global pools. Integers wrap around, and maxima and minima pass over NaN.
#include <cmath>

#include "ops/kernel.h"
#include "ops/reduction/reduction.h"
#include "types/convert.h"

namespace opkiln {
namespace {

constexpr TypeArgument kSummed = input(0, kFloats | kIndexes);
constexpr TypeArgument kCounted = input(0, kFloats | kIndexes | kUint32 | kUint64).always(kIndexes);
constexpr TypeArgument kCompared = kCounted.since(12, kBytes).since(20, kBool);

constexpr Declaration reduces(std::string_view id, TypeArgument data) {
  return {.id = id,
          .signature = "data axes? -> reduced",
          .attributes = {"axes:ints keepdims:flag noop_with_empty_axes:flag"},
          .arguments = {data}};
}

constexpr Declaration kReduceSum = reduces("ReduceSum", kCounted);
constexpr Declaration kReduceProd = reduces("ReduceProd", kCounted);
constexpr Declaration kReduceMax = reduces("ReduceMax", kCompared);
constexpr Declaration kReduceMin = reduces("ReduceMin", kCompared);
constexpr Declaration kReduceMean = reduces("ReduceMean", kSummed);
constexpr Declaration kReduceL1 = reduces("ReduceL1", kSummed);
constexpr Declaration kReduceL2 = reduces("ReduceL2", kSummed);
constexpr Declaration kReduceSumSquare = reduces("ReduceSumSquare", kSummed);
constexpr Declaration kReduceLogSum = reduces("ReduceLogSum", kSummed);
constexpr Declaration kReduceLogSumExp = reduces("ReduceLogSumExp", kSummed);
constexpr Declaration kGlobalAveragePool{.id = "GlobalAveragePool", .arguments = {input(0, kFloats)}};
constexpr Declaration kGlobalMaxPool{.id = "GlobalMaxPool", .arguments = {input(0, kFloats)}};

struct Product : Sum {
  static constexpr auto kCombine = []<class V>(V a, V b) -> V { return a * b; };
  template <class T>
  static constexpr T kIdentity = 1;
};

struct Least : Sum {
  static constexpr auto kCombine = lanes::kLesser;
  template <class T>
  static constexpr T kIdentity = lanes::kHighest<T>;
};

// Each of these records the steps of one operator.

template <class Reducer>
struct Just {
  template <class T>
  static void record(Context& context, const View& y, const View& x) {
    reduce<T, Reducer>(context, y, x);
  }
};

struct Mean {
  template <class T>
  static void record(Context& context, const View& y, const View& x) {
    reduce<T, Sum>(context, y, x);
    const int64_t count = reduced_count(y, x);
    if (count > 0) finish_reduction<T>(context, y, [count](T sum) { return sum / count; });
  }
};

struct Length {
  template <class T>
  static void record(Context& context, const View& y, const View& x) {
    reduce<T, SumOfSquares>(context, y, x);
    finish_reduction<T>(context, y, [](T sum) { return converted<T>(std::sqrt(sum)); });
  }
};

struct LogSum {
  template <class T>
  static void record(Context& context, const View& y, const View& x) {
    reduce<T, Sum>(context, y, x);
    finish_reduction<T>(context, y, [](T sum) { return converted<T>(std::log(sum)); });
  }
};

// The greatest element is taken out of the exponent, so that the sum cannot overflow.
struct LogSumExp {
  template <class T>
  static void add_powers(const Plane& plane) {
    for (int64_t row = 0; row < plane.rows; ++row) {
      for (int64_t i = 0; i < plane.columns; ++i) {
        const T x = plane.at<T>(1, row, i);
        const T greatest = plane.at<T>(2, row, i);
        plane.at<double>(0, row, i) += x == greatest ? 1 : std::exp(x - greatest);
      }
    }
  }

  template <class T>
  static void record(Context& context, const View& y, const View& x) {
    const int64_t count = y.shape.count();
    const auto sums = context.memory.temporary<double>(count);
    View operands[] = {y, x, y};
    operands[0].data = sums.as<char>();
    operands[0].element_size = sizeof(double);
    for (int axis = 0; axis < y.shape.rank(); ++axis)
      operands[0].strides[axis] *= operands[0].element_size / y.element_size;
    reduce<T, Greatest>(context, y, x);
    context.steps.clear(operands[0]);
    context.steps.sweep(Sweep(x.shape, operands, add_powers<T>), 32);
    context.steps.run([=, results = y.data.as<T>()](Step step) {
      for (int64_t i = 0; i < count; ++i) step.open(results)[i] += converted<T>(std::log(step.open(sums)[i]));
    });
  }
};

View requested_output(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  AxisSet axes = axis_set(context.parameters.integers("axes", 1), x.rank());
  if (axes.empty() && !context.attributes.flag("noop_with_empty_axes"))
    axes = AxisSet::from_bits((1U << x.rank()) - 1);
  return reduced_output(context, x, axes, context.attributes.flag("keepdims", true));
}

View pooled_output(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  return reduced_output(context, x, spatial_axes(x), true);
}

template <const Declaration& kKernel, class Method, View (*kOutput)(Context&) = requested_output>
void reduction(Context& context) {
  const View y = kOutput(context);
  const Tensor& x = context.inputs.tensor(0);
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() { Method::template record<T>(context, y, x.view()); });
}

}  // namespace

OPKILN_KERNEL(ReduceSum, reduction<kReduceSum, Just<Sum>>);
OPKILN_KERNEL(ReduceProd, reduction<kReduceProd, Just<Product>>);
OPKILN_KERNEL(ReduceMax, reduction<kReduceMax, Just<Greatest>>);
OPKILN_KERNEL(ReduceMin, reduction<kReduceMin, Just<Least>>);
OPKILN_KERNEL(ReduceMean, reduction<kReduceMean, Mean>);
OPKILN_KERNEL(ReduceL1, reduction<kReduceL1, Just<SumOfSizes>>);
OPKILN_KERNEL(ReduceL2, reduction<kReduceL2, Length>);
OPKILN_KERNEL(ReduceSumSquare, reduction<kReduceSumSquare, Just<SumOfSquares>>);
OPKILN_KERNEL(ReduceLogSum, reduction<kReduceLogSum, LogSum>);
OPKILN_KERNEL(ReduceLogSumExp, reduction<kReduceLogSumExp, LogSumExp>);
OPKILN_KERNEL(GlobalAveragePool, reduction<kGlobalAveragePool, Mean, pooled_output>);
OPKILN_KERNEL(GlobalMaxPool, reduction<kGlobalMaxPool, Just<Greatest>, pooled_output>);

}  // namespace opkiln
