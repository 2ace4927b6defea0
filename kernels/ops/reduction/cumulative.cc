// CumSum and CumProd.
#include "base/vectorize.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kTerm = input(0, kFloats | kIndexes | kUint32 | kUint64);

constexpr Declaration kCumSum{.id = "CumSum",
                              .since = 11,
                              .signature = "x axis -> y",
                              .attributes = {"exclusive:flag reverse:flag"},
                              .arguments = {kTerm}};
constexpr Declaration kCumProd{.id = "CumProd",
                               .since = 26,
                               .signature = "x axis -> y",
                               .attributes = {"exclusive:flag reverse:flag"},
                               .arguments = {kTerm}};

// A block is `length` rows of `width` elements, and each row of the result comes from the one before it.
template <class T, bool kMultiplies>
struct Accumulation {
  Source<T> input;
  Handle<T> output;
  int64_t length, width;
  bool exclusive, reverse;

  static T combine(T a, T b) { return kMultiplies ? a * b : a + b; }

  [[gnu::flatten]] void operator()(Step step, int64_t first, int64_t last) const {
    const T* x = step.open(input);
    T* y = step.open(output);
    const int64_t stride = reverse ? -width : width;
    const int64_t lag = exclusive ? stride : 0;
    for (int64_t block = first; block < last; ++block) {
      int64_t row = (block * length + (reverse ? length - 1 : 0)) * width;
      for (int64_t i = row; i < row + width; ++i) y[i] = exclusive ? T{kMultiplies} : x[i];
      if (width == 1) {
        // The total stays in a register.
        T total = y[row];
        for (int64_t left = length - 1; left > 0; --left) {
          row += stride;
          y[row] = total = combine(total, x[row - lag]);
        }
        continue;
      }
      for (int64_t done = 1; done < length; ++done) {
        row += stride;
        vectorized(width, [=](int64_t i) { y[row + i] = combine(y[row - stride + i], x[row - lag + i]); });
      }
    }
  }
};

template <const Declaration& kKernel, bool kMultiplies>
void accumulate(Context& context) {
  const int axis = context.inputs.tensor(0).shape.axis(context.parameters.integer(1));
  const Tensor& x = context.inputs.plain(0);
  const Tensor& y = context.outputs.make(0, x.type, x.shape);
  if (x.count() == 0) return;
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() {
    context.steps.run_parallel(x.shape.count(0, axis), 2 * x.shape.count(axis, x.rank()),
                               Accumulation<T, kMultiplies>{
                                   x.as<T>(), y.as<T>(), x.shape[axis], x.shape.count(axis + 1, x.rank()),
                                   context.attributes.flag("exclusive"), context.attributes.flag("reverse")});
  });
}

}  // namespace

OPKILN_KERNEL(CumSum, accumulate<kCumSum, false>);
OPKILN_KERNEL(CumProd, accumulate<kCumProd, true>);

}  // namespace opkiln
