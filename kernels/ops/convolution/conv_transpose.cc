// ConvTranspose as ordinary convolutions. The output positions that are a stride apart form a phase. Each
// phase is reached by its own evenly spaced taps, which in reverse order are a kernel of stride 1.
#include <algorithm>
#include <numeric>

#include "ops/convolution/depthwise.h"
#include "ops/convolution/margins.h"
#include "ops/convolution/overlap_add.h"
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/matrices/output_stage.h"

namespace opkiln {
namespace {

void classify(Verdict& verdict) {
  limit_window(verdict);
  const auto extra = verdict.attributes.list<int64_t>("output_padding");
  for (size_t axis = 0; axis < extra.size(); ++axis) {
    int64_t bound = 1;
    for (const char* name : {"strides", "dilations"}) {
      const auto steps = verdict.attributes.list<int64_t>(name);
      if (axis < steps.size()) bound = std::max(bound, steps[axis]);
    }
    require(extra[axis] >= 0 && extra[axis] < bound, "an output_padding that is out of range");
  }
}

constexpr Declaration kConvTranspose{
    .id = "ConvTranspose",
    .signature = "X W:0 B?:0 -> Y",
    .attributes = {kWindowAttributes, "group:int output_padding:ints output_shape:ints"},
    .arguments = {input(0, kSingles)},
    .classify = classify,
    .check_constants = check_filters<1, 2, true>};

Window transposed_window(const Context& context, const Shape& input, const Shape& kernel) {
  Window window = window_attributes(context.attributes, input, kernel);
  const AutoPad auto_pad = auto_pad_of(context.attributes);
  const Shape extra = context.attributes.list<int64_t>("output_padding");
  const Shape wanted = context.attributes.list<int64_t>("output_shape");
  require(extra.rank() == 0 || extra.rank() == window.rank, "output_padding has the wrong length");
  require(wanted.rank() == 0 || wanted.rank() >= window.rank, "output_shape has the wrong length");
  for (int i = 0; i < window.rank; ++i) {
    WindowAxis& axis = window.spatial(i);
    const int64_t whole = (axis.input - 1) * axis.stride + axis.span() + extra[i];
    axis.output = whole - axis.pad_before - axis.pad_after;
    if (wanted.rank() > 0 || auto_pad == AutoPad::kSameUpper || auto_pad == AutoPad::kSameLower) {
      axis.output = wanted.rank() > 0 ? wanted[wanted.rank() - window.rank + i]
                                      : std::min(axis.input * axis.stride, whole);
      axis.pad_before = (std::max<int64_t>(whole - axis.output, 0) + (auto_pad != AutoPad::kSameUpper)) / 2;
    }
    require(axis.output > 0, "the output would be empty");
  }
  return window;
}

// How far apart the taps of one phase are. Each of the first so many belongs to a phase of its own.
int64_t tap_step(const WindowAxis& axis) { return axis.stride / std::gcd(axis.stride, axis.dilation); }

// Narrows one axis of a convolution to the phase of a first tap, and returns where that starts in the output.
int64_t narrow_to_phase(Convolution& convolution, int index, int64_t first_tap) {
  WindowAxis& axis = convolution.window.axes[index];
  const int64_t step = tap_step(axis), taps = (axis.kernel - 1 - first_tap) / step + 1;
  const int64_t last_tap = first_tap + (taps - 1) * step;
  const int64_t reach = last_tap * axis.dilation - axis.pad_before;
  const int64_t start = (reach % axis.stride + axis.stride) % axis.stride;
  convolution.weights = convolution.weights.slice(2 + index, last_tap, taps, -step);
  convolution.part.phase[index] = static_cast<int32_t>(first_tap);
  axis = {.input = axis.input,
          .output = (axis.output - start + axis.stride - 1) / axis.stride,
          .kernel = taps,
          .dilation = axis.dilation * step / axis.stride,
          .pad_before = (reach - start) / axis.stride};
  return start;
}

// The weights are [channels, filters of a group, ...], so each group is a convolution of its own, unless all
// are one depthwise convolution.
void convolve_phase(Context& context, const Convolution& phase, const PlannedEpilogue& epilogue) {
  if (phase.window.rank < kMaxSpatialAxes && phase.weights.shape[1] == 1 && phase.is_depthwise())
    return convolve_depthwise(context, phase, epilogue);
  const int64_t channels = phase.channels() / phase.groups;
  for (int64_t group = 0; group < phase.groups; ++group) {
    Convolution one = phase;
    one.groups = 1;
    one.part.group = static_cast<int32_t>(group);
    one.input = phase.input.slice(1, group * channels, channels);
    one.weights = phase.weights.slice(0, group * channels, channels).permuted({1, 0, 2, 3, 4});
    convolve_with_margins(context, one, epilogue.from(0, group * one.filters()));
  }
}

// A phase that lies beyond a small output has its weights packed all the same, for the next plan.
void convolve_phases(Context& context, const Convolution& whole, const Shape& shape,
                     PlannedEpilogue epilogue) {
  const View y =
      with_three_spatial_axes(view_of(epilogue.result, sizeof(float), shape, Layout::kChannelsLast));
  if (y.shape.count() == 0) return;
  const int64_t filters = shape[1];
  Shape strides, phases, largest = y.shape;
  for (const WindowAxis& axis : whole.window.axes) {
    largest[2 + strides.rank()] = (axis.output - 1) / axis.stride + 1;
    strides.push(axis.stride);
    phases.push(std::min(axis.kernel, tap_step(axis)));
  }
  // Some positions may be reached by no tap.
  const bool overlaps = strides.count() > 1 && whole.weights.lies(Layout::kPlain) && takes_overlap_add(whole);
  if (phases != strides || overlaps) {
    static constexpr float kNoBias = 0;
    context.steps.copy(y, epilogue.shift != nullptr
                              ? view_of(epilogue.shift, sizeof(float), {filters, 1, 1, 1})
                              : view_of(&kNoBias, sizeof(float), {}));
  }
  if (overlaps) return overlap_and_add(context, whole, y);

  // The positions of a phase of one signal are evenly spaced, so a product can write them where they belong.
  const bool is_direct = strides.count() == 1 || (y.shape.count(0, 4) == filters &&
                                                  strides[2] == strides.count() && whole.groups == 1);
  if (!is_direct) epilogue.result = context.memory.temporary<float>(largest.count());
  if (is_direct) epilogue.row_stride *= strides[2];
  for (int64_t number = 0; number < phases.count(); ++number) {
    Convolution phase = whole;
    View target = y;
    for (int i = 0; i < kMaxSpatialAxes; ++i) {
      const int64_t start =
          narrow_to_phase(phase, i, number / phases.count(i + 1, kMaxSpatialAxes) % phases[i]);
      target.narrow(2 + i, start, phase.window.axes[i].output, strides[i]);
    }
    if (is_direct) epilogue.result = target.data;
    convolve_phase(context, phase, epilogue);
    if (!is_direct)
      context.steps.copy(target,
                         view_of(epilogue.result, sizeof(float), target.shape, Layout::kChannelsLast));
  }
}

void conv_transpose(Context& context) {
  const Tensor& x = context.inputs.laid_out(0, Layout::kChannelsLast);
  const Tensor& w = context.inputs.to_pack(1);
  const auto groups = context.attributes.get<int64_t>("group", 1);
  require(w.rank() > 2 && x.rank() > 2 && w.shape[0] == x.shape[1] && groups > 0 && groups <= x.shape[1] &&
              x.shape[1] % groups == 0,
          "the weights do not fit the input");
  const Convolution whole = {transposed_window(context, x.shape, w.shape.slice(2, w.rank())),
                             with_three_spatial_axes(x.view()), with_three_spatial_axes(w.view()), groups,
                             w.constancy};
  const int64_t filters = w.shape[1] * groups;
  const Shape shape = whole.window.output_shape(x.shape[0], filters);
  OutputStage stage(context.outputs.make(0, common_type(context), shape, Layout::kChannelsLast), filters);
  if (context.inputs.has(2)) stage.shift_by(context.inputs.plain(2));
  const auto lower = [=](Context& later, const PlannedEpilogue& epilogue) {
    convolve_phases(later, whole, shape, epilogue);
  };
  // Only a single phase stores all of the result, as fusion needs.
  const auto& [depth, height, width] = whole.window.axes;
  if (depth.stride + height.stride + width.stride > kMaxSpatialAxes) return lower(context, stage.epilogue);
  describe_product(context, "convolution", stage, lower);
}

}  // namespace

OPKILN_KERNEL(ConvTranspose, conv_transpose);

}  // namespace opkiln
