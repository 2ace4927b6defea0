// Resize and Upsample, on any axes and in either layout. They work from tables that are made while
// planning, and interpolate along one axis at a time.
#include <cmath>

#include "base/vectorize.h"
#include "ops/images/resizing.h"
#include "ops/kernel.h"
#include "ops/shared/along_axis.h"
#include "ops/shared/lanes.h"
#include "ops/shared/sampling.h"

namespace opkiln {
namespace {

using enum Feature;

FeatureSet mode_of(const model::Attributes& attributes) {
  const auto mode = attributes.get<std::string_view>("mode", "nearest");
  return mode == "nearest" ? kNearest : mode == "cubic" ? kCubic : kLinear;
}

void classify(Verdict& verdict) { verdict.features |= mode_of(verdict.attributes); }

constexpr Declaration kResize{
    .id = "Resize",
    .since = 10,
    .signature = "X roi? scales? sizes? -> Y",
    .attributes = {"antialias:flag axes:ints cubic_coeff_a:float exclude_outside:flag "
                   "extrapolation_value:float keep_aspect_ratio_policy:stretch|not_larger|not_smaller",
                   "coordinate_transformation_mode:half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
                   "align_corners|asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize",
                   "mode:nearest|linear|cubic|bilinear "
                   "nearest_mode:round_prefer_floor|round_prefer_ceil|floor|ceil"},
    .arguments = {input(0, kNumbers)},
    .features = kNearest | kLinear | kCubic,
    .classify = classify};
constexpr Declaration kUpsample{.id = "Upsample",
                                .since = 7,
                                .signature = "X scales? -> Y",
                                .attributes = {"mode:nearest|linear|bilinear scales:floats"},
                                .arguments = {input(0, kNumbers)},
                                .features = kNearest | kLinear,
                                .classify = classify};

// Places count from the outermost in memory.
int axis_at(int place, int rank, Layout layout) {
  return layout == Layout::kPlain || place == 0 ? place : place == rank - 1 ? 1 : place + 1;
}

// Records the steps that resize one axis, from `x` into `y`.
using Pass = FunctionRef<void(const ResizedAxis& axis, AlongAxis along, Source<void> x, Handle<void> y)>;

// Inner axes have the shortest runs, so their turn comes while the tensor is smallest: after the outer axes
// have shrunk, and before they grow.
void resize_axes(Context& context, const Resizing& resizing, const View& x, Layout layout, Handle<void> y,
                 Pass pass) {
  Shape order;
  for (int i = x.shape.rank() - 1; i >= 0; --i) {
    const int axis = axis_at(i, x.shape.rank(), layout);
    const ResizedAxis& resized = resizing.axes[axis];
    if (!resized.is_unchanged()) order.insert(resized.to < resized.from ? 0 : order.rank(), axis);
  }
  Shape shape = x.shape;
  Source<void> from = x.data;
  for (int i = 0; i < order.rank(); ++i) {
    const auto axis = static_cast<int>(order[i]);
    const AlongAxis along = along_axis(shape, layout, axis);
    shape[axis] = resizing.shape[axis];
    const Handle<void> to =
        i + 1 == order.rank() ? y : context.memory.temporary(shape.count(), x.element_size);
    pass(resizing.axes[axis], along, from, to);
    from = to;
  }
}

// Calls `body(step, source, result, first, last)` on ranges of output positions. Both offsets are those of
// position 0, in elements.
template <class Body>
void for_positions(Context& context, AlongAxis along, int64_t size, int64_t cost, const Body& body) {
  context.steps.run_parallel(along.outer * size, cost, [=](Step step, int64_t first, int64_t last) {
    for (int64_t outer = first / size; outer * size < last; ++outer) {
      body(step, outer * along.size * along.inner, outer * size * along.inner,
           lanes::kGreater(first - outer * size, int64_t{0}), lanes::kLesser(last - outer * size, size));
    }
  });
}

int64_t clamped(int64_t index, int64_t size) { return index < 0 ? 0 : index < size ? index : size - 1; }

const int64_t* nearest_indexes(Context& context, const ResizedAxis& axis, bool legacy) {
  enum { kPreferFloor, kPreferCeil, kFloor, kCeil };
  int rounding = context.attributes.choice("nearest_mode");
  if (legacy) rounding = axis.scale < 1 ? kCeil : kFloor;
  auto* indexes = context.memory.table<int64_t>(axis.to);
  for (int64_t i = 0; i < axis.to; ++i) {
    const float x = axis.bounded_source(i);
    const float below = std::floor(x);
    // A tie that float's rounding has moved is still a tie.
    constexpr float kSlack = 1e-6F;
    constexpr float kThresholds[] = {0.5F + kSlack, 0.5F - kSlack, 1, 0};
    indexes[i] = clamped(static_cast<int64_t>(below) + (x - below > kThresholds[rounding]), axis.from);
  }
  return indexes;
}

template <class T>
[[gnu::flatten]] void pick(const T* x, T* y, const int64_t* indexes, int64_t inner, int64_t count) {
  if (inner == 1) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) y[i] = x[indexes[i]];
    return;
  }
  // The last vector overlaps the one before.
  const int64_t whole = inner < lanes::kCount<T> ? inner : inner / lanes::kCount<T> * lanes::kCount<T>;
  for (int64_t i = 0; i < count; ++i) {
    const auto move = [from = x + indexes[i] * inner, to = y + i * inner](auto at) {
      at.store(to, at.load(from));
    };
    lanes::each<T>(0, whole, move);
    if (whole != inner) move(lanes::At<lanes::Vector<T>>{inner - lanes::kCount<T>});
  }
}

// A line runs along the innermost axis that changes. One that has the source of the line before is a copy of
// that.
template <class T>
void resize_nearest(Context& context, const Resizing& resizing, const Tensor& x, const Tensor& y,
                    bool legacy) {
  int place = x.rank() - 1;
  while (resizing.axes[axis_at(place, x.rank(), x.layout)].is_unchanged()) --place;
  const int axis = axis_at(place, x.rank(), x.layout);
  const AlongAxis along = along_axis(y.shape, y.layout, axis);
  const Shape strides = view_of(nullptr, 1, x.shape, x.layout).strides;
  auto* starts = context.memory.table<int64_t>(along.outer);
  for (int64_t done = 1; place-- > 0;) {
    const int outer = axis_at(place, x.rank(), x.layout);
    const int64_t* indexes = nearest_indexes(context, resizing.axes[outer], legacy);
    for (int64_t i = y.shape[outer]; i-- > 0;) {
      for (int64_t j = 0; j < done; ++j) starts[i * done + j] = starts[j] + indexes[i] * strides[outer];
    }
    done *= y.shape[outer];
  }
  const auto pick_lines = [=, indexes = nearest_indexes(context, resizing.axes[axis], legacy),
                           from = x.as<T>(), to = y.as<T>(),
                           length = along.size * along.inner](Step step, int64_t first, int64_t last) {
    for (int64_t line = first; line < last; ++line) {
      T* next = step.open(to) + line * length;
      if (line > first && starts[line] == starts[line - 1]) {
        std::memcpy(next, next - length, length * sizeof(T));
      } else {
        pick(step.open(from) + starts[line], next, indexes, along.inner, along.size);
      }
    }
  };
  context.steps.run_parallel(along.outer, along.size * (along.inner / 4 + 2), pick_lines);
}

// Each output position is a weighted sum of `taps` neighbouring input positions.
template <class Real>
struct Filter {
  int64_t taps;
  int64_t* starts;
  Real* weights;

  [[gnu::flatten]] void apply(const Real* x, Real* y, int64_t inner, int64_t first, int64_t last) const {
    const Filter filter = *this;
    if (inner == 1 && taps == 2) {
      for (int64_t i = first; i < last; ++i) {
        y[i] =
            x[filter.starts[i]] * filter.weights[2 * i] + x[filter.starts[i] + 1] * filter.weights[2 * i + 1];
      }
      return;
    }
    for (int64_t i = first; i < last; ++i) {
      const Real* from = x + filter.starts[i] * inner;
      const Real* factors = filter.weights + i * filter.taps;
      lanes::fold_rows(
          inner, Real{0},
          [&](const auto& visit) {
            for (int64_t tap = 0; tap < filter.taps; ++tap) visit(tap);
          },
          [&](auto at, auto sum, int64_t tap) { return sum + at.load(from + tap * inner) * factors[tap]; },
          [&](auto at, auto sum) { at.store(y + i * inner, sum); });
    }
  }
};

// A tap beyond the edge takes the element at the edge, unless it is excluded.
template <class Real>
Filter<Real> filter_of(Context& context, const ResizedAxis& axis, bool cubic) {
  const double stretch = context.attributes.flag("antialias") && axis.scale < 1 ? 1.0 / axis.scale : 1;
  const auto reach = static_cast<int64_t>(std::ceil(cubic ? 2 * stretch : stretch));
  const bool excludes = context.attributes.flag("exclude_outside");
  const float a = context.attributes.get<float>("cubic_coeff_a", -0.75F);
  const int64_t taps = lanes::kLesser(2 * reach, axis.from);
  const Filter<Real> filter = {taps, context.memory.table<int64_t>(axis.to),
                               context.memory.table<Real>(axis.to * taps)};
  for (int64_t i = 0; i < axis.to; ++i) {
    const double x = axis.bounded_source(i);
    const int64_t first = static_cast<int64_t>(std::floor(x)) + 1 - reach;
    const std::span<Real> weights(filter.weights + i * taps, taps);
    filter.starts[i] = clamped(first, axis.from - taps + 1);
    double total = 0;
    for (int64_t tap = first; tap < first + 2 * reach; ++tap) {
      const int64_t inside = clamped(tap, axis.from);
      if (excludes && inside != tap) continue;
      const double distance = std::fabs(static_cast<double>(tap) - x) / stretch;
      const double weight = cubic ? cubic_weight<double>(distance, a) : lanes::kGreater(1 - distance, 0.0);
      weights[inside - filter.starts[i]] += static_cast<Real>(weight);
      total += weight;
    }
    for (Real& weight : weights) weight = static_cast<Real>(weight / total);
  }
  return filter;
}

template <class Real>
void interpolate(Context& context, const Resizing& resizing, const View& x, Layout layout, Handle<Real> y,
                 bool cubic) {
  resize_axes(context, resizing, x, layout, y,
              [&](const ResizedAxis& axis, AlongAxis along, Source<void> from, Handle<void> to) {
                const Filter<Real> filter = filter_of<Real>(context, axis, cubic);
                for_positions(context, along, axis.to, filter.taps * (along.inner / 8 + 2),
                              [=](Step step, int64_t source, int64_t result, int64_t first, int64_t last) {
                                filter.apply(step.open(from.as<const Real>()) + source,
                                             step.open(to.as<Real>()) + result, along.inner, first, last);
                              });
              });
}

// Saturates, and cuts off the fraction.
template <class T, class Real>
T narrowed(Real value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T> && sizeof(T) < 8) {
    value = lanes::kLesser(Real{Limits::max()}, lanes::kGreater(Real{Limits::min()}, value));
  } else if constexpr (std::is_integral_v<T>) {
    if (!(value > static_cast<Real>(Limits::min()))) return Limits::min();
    if (value >= static_cast<Real>(Limits::max())) return Limits::max();
  }
  return static_cast<T>(value);
}

// As in ONNX Runtime, plain linear interpolation truncates and the other filters round.
template <class T>
void interpolate_integers(Context& context, const Resizing& resizing, const Tensor& x, const Tensor& y,
                          bool cubic) {
  using Real = std::conditional_t<sizeof(T) == 1, float, double>;
  const Handle<Real> before = context.memory.temporary<Real>(x.count());
  const Handle<Real> after = context.memory.temporary<Real>(y.count());
  context.steps.run([=, from = x.as<T>(), count = x.count()](Step step) OPKILN_FLATTEN {
    vectorized(count, [wide = step.open(before), narrow = step.open(from)](int64_t i) {
      wide[i] = static_cast<Real>(narrow[i]);
    });
  });
  interpolate(context, resizing, view_of(before, sizeof(Real), x.shape), x.layout, after, cubic);
  const Real nudge =
      cubic || context.attributes.flag("antialias") ? 0.5F : 1e-4F;  // Keeps 254.99998 from becoming 254.
  context.steps.run([=, to = y.as<T>(), count = y.count()](Step step) OPKILN_FLATTEN {
    vectorized(count, [nudge, wide = step.open(after), narrow = step.open(to)](int64_t i) {
      narrow[i] = narrowed<T>(wide[i] + std::copysign(nudge, wide[i]));
    });
  });
}

template <const Declaration& kKernel>
void resize(Context& context) {
  const bool legacy = context.version < 11 || kKernel.since < kResize.since;

  const Feature feature = *mode_of(context.attributes).begin();
  constexpr bool kPicks = enabled(kKernel, kNearest), kLines = enabled(kKernel, kLinear);
  constexpr bool kCurves = enabled(kKernel, kCubic);

  const Resizing resizing = resizing_of(context, legacy);
  Tensor x = context.inputs.tensor(0);
  if (x.lies(Layout::kPlain)) x.layout = Layout::kPlain;
  bool changes = false;
  for (int axis = 0; axis < x.rank(); ++axis) changes |= !resizing.axes[axis].is_unchanged();
  if (!changes) return context.outputs.forward(0, x);
  const Tensor& y = context.outputs.make(0, x.type, resizing.shape, x.layout);
  if (y.count() == 0) return;
  dispatch<enabled(kKernel)>(x.type, [&]<class T>() {
    if constexpr (kPicks) {
      if (feature == kNearest) resize_nearest<T>(context, resizing, x, y, legacy);
    }
    if constexpr (kLines || kCurves) {
      const bool cubic = kCurves && feature == kCubic;
      if constexpr (std::is_integral_v<T>) {
        if (feature != kNearest) interpolate_integers<T>(context, resizing, x, y, cubic);
      } else {
        if (feature != kNearest) interpolate(context, resizing, x.view(), x.layout, y.as<T>(), cubic);
      }
    }
    extrapolate(
        context, resizing, y.view(),
        &context.memory.keep(narrowed<T, double>(context.attributes.get<float>("extrapolation_value", 0))));
  });
}

}  // namespace

OPKILN_KERNEL(Resize, resize<kResize>);
OPKILN_KERNEL(Upsample, resize<kUpsample>);

}  // namespace opkiln
