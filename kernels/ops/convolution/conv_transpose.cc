// ConvTranspose as ordinary convolutions. The output positions that are a stride apart form a phase. Each
// phase is reached by its own evenly spaced taps, which in reverse order are a kernel of stride 1.
#include <algorithm>
#include <numeric>

#include "ops/convolution/depthwise.h"
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/matrices/fusion.h"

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
    .classify = classify};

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

// Narrows one axis of a convolution to a phase. Returns false if no tap reaches that phase.
bool narrow_to_phase(Convolution& convolution, int index, int64_t phase) {
  WindowAxis& axis = convolution.window.axes[index];
  const int64_t common = std::gcd(axis.stride, axis.dilation);
  const int64_t tap_step = axis.stride / common;
  const auto lead = [&](int64_t tap) { return phase + axis.pad_before - tap * axis.dilation; };
  int64_t last_tap = axis.kernel - 1;
  while (last_tap >= 0 && lead(last_tap) % axis.stride != 0) --last_tap;
  if (last_tap < 0) return false;
  const int64_t taps = last_tap / tap_step + 1;
  convolution.weights = convolution.weights.slice(2 + index, last_tap, taps, -tap_step);
  axis = {.input = axis.input,
          .output = (axis.output - phase - 1) / axis.stride + 1,
          .kernel = taps,
          .dilation = axis.dilation / common,
          .pad_before = -lead(last_tap) / axis.stride};
  return true;
}

// The weights are [channels, filters of a group, ...], so each group is a convolution of its own, unless all
// are one depthwise convolution.
void convolve_phase(Context& context, const Convolution& phase, const simd::Epilogue& epilogue) {
  if (phase.weights.shape[1] == 1 && phase.is_depthwise())
    return convolve_depthwise(context, phase, epilogue);
  const int64_t channels = phase.channels() / phase.groups;
  for (int64_t group = 0; group < phase.groups; ++group) {
    Convolution one = phase;
    one.groups = 1;
    one.part.group = static_cast<int32_t>(group);
    one.input = phase.input.slice(1, group * channels, channels);
    one.weights = phase.weights.slice(0, group * channels, channels).permuted({1, 0, 2, 3, 4});
    convolve(context, one, epilogue.from(0, group * one.filters()));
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
  const WindowAxis* axes = whole.window.axes;
  const Shape strides = {axes[0].stride, axes[1].stride, axes[2].stride};

  Fusion fusion(context, common_type(context), whole.window.output_shape(x.shape[0], filters),
                Layout::kChannelsLast, filters);
  if (context.inputs.has(2)) fusion.add(context.inputs.plain(2));
  if (strides.count() == 1) fusion.absorb_followers();
  simd::Epilogue epilogue = fusion.finish();
  const View y = with_three_spatial_axes(fusion.result().view());
  if (y.shape.count() == 0) return;

  Shape phases = strides;
  Shape largest = y.shape;
  for (int i = 0; i < kMaxSpatialAxes; ++i) {
    phases[i] = std::min(strides[i], axes[i].output);
    largest[2 + i] = (axes[i].output - 1) / strides[i] + 1;
  }
  if (phases != strides) context.inputs.tensor(1);  // A larger input will have further phases to pack.

  // The positions of a phase of one signal are evenly spaced, so a product can write them where they belong.
  const bool is_direct = strides.count() == 1 ||
                         (y.shape.count(0, 4) == filters && strides[2] == strides.count() && groups == 1);
  if (!is_direct) epilogue.result = context.memory.temporary<float>(largest.count());
  if (is_direct) epilogue.row_stride *= strides[2];
  for (int64_t number = 0; number < phases.count(); ++number) {
    Convolution phase = whole;
    View target = y;
    bool reached = true;
    for (int i = 0; i < kMaxSpatialAxes; ++i) {
      const int64_t offset = number / phases.count(i + 1, kMaxSpatialAxes) % phases[i];
      target = target.slice(2 + i, offset, (axes[i].output - offset - 1) / strides[i] + 1, strides[i]);
      reached &= narrow_to_phase(phase, i, offset);
      // The packed weights depend on which taps reach the phase, which padding can shift between traces.
      phase.part.phase[i] = static_cast<int32_t>((offset + axes[i].pad_before) % strides[i]);
    }
    if (reached) {
      if (is_direct) epilogue.result = target.data;
      convolve_phase(context, phase, epilogue);
      if (!is_direct)
        context.steps.copy(target,
                           view_of(epilogue.result, sizeof(float), target.shape, Layout::kChannelsLast));
    } else if (epilogue.shift != nullptr) {
      context.steps.copy(target, view_of(epilogue.shift, sizeof(float), {filters, 1, 1, 1}));
    } else {
      context.steps.clear(target);
    }
  }
}

}  // namespace

OPKILN_KERNEL(ConvTranspose, conv_transpose);

}  // namespace opkiln
