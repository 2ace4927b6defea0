// CumSum and CumProd.
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kTerm = input(0, kFloats | kIndexes | kUint32 | kUint64);

constexpr Declaration kCumSum{.id = "CumSum", .since = 11, .arguments = {kTerm}};
constexpr Declaration kCumProd{.id = "CumProd", .since = 26, .arguments = {kTerm}};

// A block is `length` rows of `width` elements, and each row of the result comes from the one before it.
template <class T, bool kMultiplies>
struct Accumulation {
  const T* x;
  T* y;
  int64_t length, width;
  bool exclusive, reverse;

  void operator()(int64_t first, int64_t last) const {
    const int64_t step = reverse ? -width : width;
    const int64_t lag = exclusive ? step : 0;
    for (int64_t block = first; block < last; ++block) {
      int64_t row = (block * length + (reverse ? length - 1 : 0)) * width;
      for (int64_t i = row; i < row + width; ++i) y[i] = exclusive ? T{kMultiplies} : x[i];
      for (int64_t done = 1; done < length; ++done) {
        row += step;
        for (int64_t i = row; i < row + width; ++i) {
          y[i] = kMultiplies ? y[i - step] * x[i - lag] : y[i - step] + x[i - lag];
        }
      }
    }
  }
};

template <const Declaration& kKernel, bool kMultiplies>
void accumulate(Context& context) {
  const int axis = context.input_as_it_lies(0).shape.axis(context.read_integer(1));
  const Tensor& x = context.input(0);
  const Tensor& y = context.output(0, x.type, x.shape);
  if (x.count() == 0) return;
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() {
    context.run_parallel(
        x.shape.count(0, axis), 2 * x.shape.count(axis, x.rank()),
        Accumulation<T, kMultiplies>{x.as<T>(), y.as<T>(), x.shape[axis], x.shape.count(axis + 1, x.rank()),
                                     context.flag("exclusive"), context.flag("reverse")});
  });
}

}  // namespace

OPKILN_KERNEL(CumSum, accumulate<kCumSum, false>);
OPKILN_KERNEL(CumProd, accumulate<kCumProd, true>);

}  // namespace opkiln
