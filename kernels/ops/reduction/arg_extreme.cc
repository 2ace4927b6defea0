// ArgMax, ArgMin and Hardmax. They pass over NaN, and give 0 where there is nothing else.
#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/shared/along_axis.h"
#include "ops/shared/lanes.h"

namespace opkiln {
namespace {

constexpr Declaration kArgMax{.id = "ArgMax",
                              .signature = "data -> reduced:int64",
                              .attributes = {"axis:int keepdims:flag select_last_index:flag"},
                              .arguments = {input(0, kNumbers)}};
constexpr Declaration kArgMin{.id = "ArgMin",
                              .signature = "data -> reduced:int64",
                              .attributes = {"axis:int keepdims:flag select_last_index:flag"},
                              .arguments = {input(0, kNumbers)}};
constexpr Declaration kHardmax{.id = "Hardmax", .attributes = {"axis:int"}, .arguments = {input(0, kFloats)}};

template <class T, bool kMax>
struct Extreme {
  static constexpr T kWorst = kMax ? lanes::kLowest<T> : lanes::kHighest<T>;
  static constexpr auto kBetter = []<class V>(V a, V b) -> V {
    return kMax ? lanes::kGreater(a, b) : lanes::kLesser(a, b);
  };
  static constexpr int64_t kStrip = 256;

  // Finds the best strip of a row with vectors, and then the best element in it.
  [[gnu::flatten]] static int64_t in_row(const T* x, int64_t size, bool last_wins) {
    T best = kWorst;
    int64_t start = 0;
    if (size < 2 * kVectorBlock) {
      for (int64_t i = 0; i < size; ++i) best = kBetter(best, x[i]);
      // The winner among equals comes last, and no branch is there to mispredict.
      for (int64_t i = 0, at = last_wins ? 0 : size - 1; i < size; ++i, at += last_wins ? 1 : -1)
        start += (at - start) & -int64_t{x[at] == best};
      return start;
    }
    for (int64_t i = 0; i < size; i += kStrip) {
      const T found = lanes::fold(lanes::kLesser(kStrip, size - i), kWorst, kBetter,
                                  [&](auto at) { return at.load(x + i); });
      if (found == best ? last_wins : kBetter(best, found) == found) best = found, start = i;
    }
    int64_t position = 0;
    for (int64_t i = start; i < lanes::kLesser(start + kStrip, size); ++i) {
      if (x[i] != best) continue;
      position = i;
      if (!last_wins) break;
    }
    return position;
  }

  // Finds the best of each column, and then visits the rows so that the winner among equals comes last.
  [[gnu::flatten]] static void in_columns(const T* x, int64_t count, AlongAxis along, bool last_wins,
                                          int64_t* y) {
    T best[kStrip];
    vectorized(count, [&](int64_t i) { best[i] = kWorst, y[i] = 0; });
    for (int64_t row = 0; row < along.size; ++row) {
      vectorized(count, [&](int64_t i) { best[i] = kBetter(best[i], x[row * along.inner + i]); });
    }
    for (int64_t step = 0; step < along.size; ++step) {
      const int64_t row = last_wins ? step : along.size - 1 - step;
      vectorized(count, [&](int64_t i) { y[i] = x[row * along.inner + i] == best[i] ? row : y[i]; });
    }
  }

  static void record(Context& context, Source<T> from, AlongAxis along, bool last_wins, Handle<int64_t> to) {
    const int64_t strips = (along.inner + kStrip - 1) / kStrip;
    const int64_t cost = along.size * lanes::kLesser(kStrip, along.inner) / 2 + 16;
    context.steps.run_parallel(along.outer * strips, cost, [=](Step step, int64_t first, int64_t last) {
      const T* x = step.open(from);
      int64_t* y = step.open(to);
      for (int64_t strip = first; strip < last; ++strip) {
        if (along.inner == 1) {
          y[strip] = in_row(x + strip * along.size, along.size, last_wins);
          continue;
        }
        const int64_t start = strip / strips * along.inner;
        const int64_t column = strip % strips * kStrip;
        in_columns(x + start * along.size + column, lanes::kLesser(kStrip, along.inner - column), along,
                   last_wins, y + start + column);
      }
    });
  }
};

template <const Declaration& kKernel, bool kMax>
void arg_extreme(Context& context) {
  Shape shape = context.inputs.tensor(0).shape;
  const int axis = shape.axis(context.attributes.get<int64_t>("axis", 0));
  require(shape[axis] > 0, "the axis is empty");
  // Without its channels, a channels-last tensor is plain.
  const Tensor& x = axis == 1 ? context.inputs.tensor(0) : context.inputs.plain(0);
  shape[axis] = 1;
  if (!context.attributes.flag("keepdims", true)) shape.erase(axis);
  const auto y = context.outputs.make(0, kInt64, shape).as<int64_t>();
  const bool last_wins = context.attributes.flag("select_last_index");
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() {
    Extreme<T, kMax>::record(context, x.as<T>(), along_axis(x.shape, x.layout, axis), last_wins, y);
  });
}

void hardmax(Context& context) {
  const bool flattens = context.version < 13;
  const Tensor& x = context.inputs.plain(0);
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", flattens ? 1 : -1));
  const AlongAxis along = flattens ? from_axis(x.shape, axis) : along_axis(x.shape, x.layout, axis);
  const Tensor& output = context.outputs.make(0, x.type, x.shape);
  const auto winners = context.memory.temporary<int64_t>(along.outer * along.inner);
  context.steps.clear(output.view());
  dispatch<enabled(kHardmax)>(x.type, [&]<class T>() {
    Extreme<T, true>::record(context, x.as<T>(), along, false, winners);
    context.steps.run([=, y = output.as<T>()](Step step) {
      for (int64_t i = 0; i < along.outer * along.inner; ++i) {
        step.open(y)[(i / along.inner * along.size + step.open(winners)[i]) * along.inner + i % along.inner] =
            1;
      }
    });
  });
}

}  // namespace

OPKILN_KERNEL(ArgMax, arg_extreme<kArgMax, true>);
OPKILN_KERNEL(ArgMin, arg_extreme<kArgMin, false>);
OPKILN_KERNEL(Hardmax, hardmax);

}  // namespace opkiln
