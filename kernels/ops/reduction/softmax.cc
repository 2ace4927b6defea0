// Softmax and LogSoftmax.
#include <cmath>

#include "ops/kernel.h"
#include "ops/shared/along_axis.h"
#include "ops/shared/decay.h"
#include "ops/shared/lanes.h"

namespace opkiln {
namespace {

constexpr Declaration kSoftmax{.id = "Softmax", .attributes = {"axis:int"}, .arguments = {input(0, kFloats)}};
constexpr Declaration kLogSoftmax{
    .id = "LogSoftmax", .attributes = {"axis:int"}, .arguments = {input(0, kFloats)}};

template <class V>
V logarithm(V x) {
  if constexpr (std::is_floating_point_v<V>) {
    return std::log(x);
  } else {
    for (int lane = 0; lane < static_cast<int>(sizeof x / sizeof x[0]); ++lane) x[lane] = std::log(x[lane]);
    return x;
  }
}

template <class T, bool kLog>
struct Softmax {
  static constexpr T kLowest = lanes::kLowest<T>;

  // The two passes after the search for the greatest element. The first gives a term of the sum.
  static auto weigh(auto at, const T* x, T* y, auto greatest) {
    const auto offset = at.load(x) - greatest;
    const auto weight = decay(offset);
    at.store(y, kLog ? offset : weight);
    return weight;
  }
  static void settle(auto at, T* y, auto norm) { at.store(y, kLog ? at.load(y) - norm : at.load(y) * norm); }

  template <class V>
  static V norm_of(V sum) {
    if constexpr (kLog) return logarithm(sum);
    return 1 / sum;
  }

  // Each pass visits all the rows before the next begins, so that the latencies of short rows overlap.
  static constexpr int64_t kBand = 8;
  [[gnu::flatten]] static void rows(const T* x, T* y, int64_t count, int64_t size) {
    T found[kBand];
    for (int64_t row = 0; row < count; ++row) {
      found[row] =
          lanes::fold(size, kLowest, lanes::kGreater, [&](auto at) { return at.load(x + row * size); });
    }
    for (int64_t row = 0; row < count; ++row) {
      const auto term = [&, greatest = found[row]](auto at) {
        return weigh(at, x + row * size, y + row * size, greatest);
      };
      found[row] = norm_of(lanes::fold<1>(size, T{0}, lanes::kPlus, term));
    }
    for (int64_t row = 0; row < count; ++row) {
      lanes::each<T>(0, size, [&, norm = found[row]](auto at) { settle(at, y + row * size, norm); });
    }
  }

  [[gnu::flatten]] static void columns(const T* x, T* y, int64_t count, int64_t size, int64_t stride) {
    const auto column = [&](auto at) {
      auto greatest = at.splat(kLowest);
      auto sum = at.splat(T{0});
      for (int64_t i = 0; i < size; ++i) greatest = lanes::kGreater(greatest, at.load(x + i * stride));
      for (int64_t i = 0; i < size; ++i) sum += weigh(at, x + i * stride, y + i * stride, greatest);
      const auto norm = norm_of(sum);
      for (int64_t i = 0; i < size; ++i) settle(at, y + i * stride, norm);
    };
    lanes::each<T>(0, count, column);
  }

  static void record(Context& context, Source<T> x, Handle<T> y, AlongAxis along) {
    constexpr int64_t kStrip = 64;
    const int64_t strips = (along.inner + kStrip - 1) / kStrip;
    if (along.inner == 1) {
      return context.steps.run_parallel(
          along.outer, 3 * along.size + 16, [=](Step step, int64_t first, int64_t last) {
            for (; first < last; first += kBand) {
              rows(step.open(x) + first * along.size, step.open(y) + first * along.size,
                   lanes::kLesser(kBand, last - first), along.size);
            }
          });
    }
    context.steps.run_parallel(
        along.outer * strips, 3 * kStrip * along.size, [=](Step step, int64_t first, int64_t last) {
          for (int64_t strip = first; strip < last; ++strip) {
            const int64_t column = strip % strips * kStrip;
            const int64_t start = strip / strips * along.size * along.inner + column;
            columns(step.open(x) + start, step.open(y) + start, lanes::kLesser(kStrip, along.inner - column),
                    along.size, along.inner);
          }
        });
  }
};

template <const Declaration& kKernel, bool kLog>
void softmax(Context& context) {
  const bool flattens = context.version < 13;
  const Tensor& x = flattens ? context.inputs.plain(0) : context.inputs.tensor(0);
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", flattens ? 1 : -1));
  const AlongAxis along = flattens ? from_axis(x.shape, axis) : along_axis(x.shape, x.layout, axis);
  const Tensor& y = context.outputs.make_in_place(0, x.type, x.shape, x.layout);
  dispatch<enabled(kKernel)>(
      x.type, [&]<class T>() { Softmax<T, kLog>::record(context, x.as<T>(), y.as<T>(), along); });
}

}  // namespace

OPKILN_KERNEL(Softmax, softmax<kSoftmax, false>);
OPKILN_KERNEL(LogSoftmax, softmax<kLogSoftmax, true>);

}  // namespace opkiln
