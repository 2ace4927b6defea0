// Max, Min, Sum and Mean of any number of inputs. A NaN in any of them gives NaN.
#include <cmath>

#include "base/vectorize.h"
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kOrdered = input(0, kFloats).since(12, kIntegers);

constexpr Declaration kMax{
    .id = "Max", .since = 6, .signature = "first others*:0 -> result", .arguments = {kOrdered}};
constexpr Declaration kMin{
    .id = "Min", .since = 6, .signature = "first others*:0 -> result", .arguments = {kOrdered}};
constexpr Declaration kSum{
    .id = "Sum", .since = 6, .signature = "first others*:0 -> result", .arguments = {input(0, kFloats)}};
constexpr Declaration kMean{
    .id = "Mean", .since = 6, .signature = "first others*:0 -> result", .arguments = {input(0, kFloats)}};

struct Larger {
  template <class T>
  T operator()(T a, T b) const {
    return ((b > a) | std::isnan(b)) != 0 ? b : a;
  }
};

struct Smaller {
  template <class T>
  T operator()(T a, T b) const {
    return ((b < a) | std::isnan(b)) != 0 ? b : a;
  }
};

struct Total {
  template <class T>
  T operator()(T a, T b) const {
    return a + b;
  }
};

template <const Declaration& kKernel, class Function>
PlaneFunction function_for(const Context& context) {
  return dispatch<enabled(kKernel), PlaneFunction>(
      common_type(context), []<class T>() { return combine_plane<Function, kIsBulk<T>, T, T>; });
}

template <const Declaration& kKernel, class Function>
void fold(Context& context) {
  const PlaneFunction function = function_for<kKernel, Function>(context);
  if (context.inputs.count() == 2) return sweep_inputs(context, 2, common_type(context), function);
  fold_inputs(context, function);
}

void mean(Context& context) {
  const Tensor& sum = fold_inputs(context, function_for<kMean, Total>(context));
  dispatch<enabled(kMean)>(sum.type, [&]<class T>() {
    context.steps.run([all = sum.as<T>(), count = sum.count(),
                       share = 1 / static_cast<T>(context.inputs.count())](Step step) OPKILN_FLATTEN {
      vectorized(count, [share, y = step.open(all)](int64_t i) { y[i] *= share; });
    });
  });
}

}  // namespace

OPKILN_KERNEL(Max, fold<kMax, Larger>);
OPKILN_KERNEL(Min, fold<kMin, Smaller>);
OPKILN_KERNEL(Sum, fold<kSum, Total>);
OPKILN_KERNEL(Mean, mean);

}  // namespace opkiln
