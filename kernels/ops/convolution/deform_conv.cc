// DeformConv samples each output pixel's taps into a row, and multiplies those rows by the weights.
#include "ops/convolution/window.h"
#include "ops/kernel.h"
#include "ops/shared/sampling.h"
#include "simd/gemm.h"

namespace opkiln {
namespace {

constexpr Declaration kDeformConv{.id = "DeformConv",
                                  .since = 19,
                                  .signature = "X W:0 offset:0 B?:0 mask?:0 -> Y",
                                  .attributes = {kWindowAttributes, "group:int offset_group:int"},
                                  .arguments = {input(0, kFloats)},
                                  .classify = limit_window};

struct Deformation {
  Window window;
  int64_t channels, filters;
  int64_t groups, offset_groups;

  int64_t row_size() const { return window.taps() * channels; }

  // Fills a row [tap, channel]. The offsets and the mask, which may be null, are the pixel's own.
  template <class T>
  [[gnu::flatten]] void sample(const T* image, int64_t pixel, const T* offsets, const T* mask, T* row) const {
    const auto& [depth, height, width] = window.axes;
    const int64_t origins[] = {depth.origin(pixel / width.output / height.output),
                               height.origin(pixel / width.output % height.output),
                               width.origin(pixel % width.output)};
    const int64_t strides[] = {height.input * width.input * channels, width.input * channels, channels};
    const int64_t shared = channels / offset_groups;
    for (int64_t first = 0; first < channels; first += shared) {
      int64_t taps[kMaxSpatialAxes] = {};
      for (T* to = row + first; taps[0] < depth.kernel; to += channels) {
        Sample<T, 1 << kMaxSpatialAxes> sample(mask != nullptr ? *mask++ : 1);
        for (int i = kMaxSpatialAxes - window.rank; i < kMaxSpatialAxes; ++i) {
          const WindowAxis& axis = window.axes[i];
          sample.extend_linearly(static_cast<T>(origins[i] + taps[i] * axis.dilation) + *offsets++,
                                 axis.input, strides[i]);
        }
        sample.read(image + first, shared, to);
        for (int i = kMaxSpatialAxes - 1; ++taps[i] == window.axes[i].kernel && i > 0; --i) taps[i] = 0;
      }
    }
  }
};

// These record the products of `count` rows with weights [filter, channel, tap].

[[maybe_unused]] void multiply(Context& context, const Deformation& job, Source<float> rows, int64_t count,
                               Source<float> bias, Handle<float> y) {
  const Tensor& weights = context.inputs.plain(1);
  const int64_t taps = job.window.taps(), channels = job.channels / job.groups,
                filters = job.filters / job.groups;
  const int64_t size = simd::packed_size(taps * channels, filters);
  const Source<float> packed = context.memory.pack<float>(
      weights.constancy, job.groups * size, [=, from = weights.as<float>()](Step step, float* to) {
        for (int64_t group = 0; group < job.groups; ++group) {
          for (int64_t tap = 0; tap < taps; ++tap) {
            simd::pack(step.open(from) + group * filters * channels * taps + tap, taps, channels * taps,
                       tap * channels, channels, taps * channels, filters, to + group * size);
          }
        }
      });
  auto* run_offsets = context.memory.table<int64_t>(taps);
  for (int64_t tap = 0; tap < taps; ++tap) run_offsets[tap] = tap * job.channels * int64_t{sizeof(float)};
  context.steps.run([=](Step step) {
    const simd::Epilogue epilogue = {
        .shift = step.open(bias), .result = step.open(y), .row_stride = job.filters};
    for (int64_t group = 0; group < job.groups; ++group) {
      simd::multiply(step, {.a = step.open(rows) + group * channels,
                            .rows = count,
                            .row_step = job.row_size() * int64_t{sizeof(float)},
                            .run_length = channels,
                            .runs = taps,
                            .run_offsets = run_offsets,
                            .b = step.open(packed) + group * size,
                            .columns = filters,
                            .epilogue = epilogue.from(0, group * filters)});
    }
  });
}

[[maybe_unused]] void multiply(Context& context, const Deformation& job, Source<double> rows, int64_t count,
                               Source<double> bias, Handle<double> y) {
  const int64_t taps = job.window.taps(), channels = job.channels / job.groups,
                filters = job.filters / job.groups;
  const auto dots = [=, weights = context.inputs.plain(1).as<double>()](Step step, int64_t first,
                                                                        int64_t last) {
    for (int64_t i = first; i < last; ++i) {
      const int64_t filter = i % job.filters;
      const double* row = step.open(rows) + i / job.filters * job.row_size() + filter / filters * channels;
      const double* weight = step.open(weights) + filter * channels * taps;
      double sum = bias != nullptr ? step.open(bias)[filter] : 0;
      for (int64_t c = 0; c < channels; ++c) {
        for (int64_t tap = 0; tap < taps; ++tap) sum += row[tap * job.channels + c] * *weight++;
      }
      step.open(y)[i] = sum;
    }
  };
  context.steps.run_parallel(count * job.filters, 4 * taps * channels, dots);
}

// Channels-last; null if it is absent.
Source<void> companion(Context& context, int index, const Shape& shape) {
  if (!context.inputs.has(index)) return nullptr;
  const Tensor& tensor = context.inputs.laid_out(index, Layout::kChannelsLast);
  if (tensor.shape != shape || stored_as(tensor.type) != stored_as(context.inputs.value(0).type)) {
    fail("input %d must be of shape %s, and of the first input's type", index, shape.text().chars);
  }
  return tensor.data;
}

void deform_conv(Context& context) {
  const Tensor& x = context.inputs.laid_out(0, Layout::kChannelsLast);
  const Shape& weights = context.inputs.plain(1, x.type).shape;
  require(weights.rank() > 2 && context.inputs.has(2), "it needs a kernel and offsets");
  const Shape kernel = weights.slice(2, weights.rank());
  require(
      !context.attributes.has("kernel_shape") || kernel == context.attributes.list<int64_t>("kernel_shape"),
      "kernel_shape does not match the weights");
  const Deformation job = {sliding_window(context.attributes, x.shape, kernel), x.shape[1], weights[0],
                           context.attributes.get<int64_t>("group", 1),
                           context.attributes.get<int64_t>("offset_group", 1)};
  const auto divides = [](int64_t groups, int64_t count) {
    return groups > 0 && count > 0 && count % groups == 0;
  };
  require(divides(job.groups, job.channels) && divides(job.groups, job.filters) &&
              divides(job.offset_groups, job.channels) && weights[1] == job.channels / job.groups,
          "the channels do not match the groups and the weights");
  const int64_t batch = x.shape[0], samples = Shape{job.offset_groups, job.window.taps()}.count();
  const Source<void> offsets =
      companion(context, 2, job.window.output_shape(batch, samples * job.window.rank));
  const Source<void> bias = companion(context, 3, {job.filters});
  const Source<void> mask = companion(context, 4, job.window.output_shape(batch, samples));
  const Tensor& y =
      context.outputs.make(0, x.type, job.window.output_shape(batch, job.filters), Layout::kChannelsLast);
  if (y.count() == 0) return;
  const int64_t pixels = job.window.output_pixels();
  dispatch<enabled(kDeformConv)>(x.type, [&]<class T>() {
    const Handle<T> rows =
        context.memory.temporary<T>(Shape{batch, pixels, job.window.taps(), job.channels}.count());
    context.steps.run_parallel(
        batch * pixels, job.row_size() + 64 * samples,
        [=, images = x.as<T>()](Step step, int64_t first, int64_t last) {
          for (int64_t i = first; i < last; ++i) {
            job.sample(step.open(images) + i / pixels * job.window.input_pixels() * job.channels, i % pixels,
                       step.open(offsets.as<const T>()) + i * samples * job.window.rank,
                       mask != nullptr ? step.open(mask.as<const T>()) + i * samples : nullptr,
                       step.open(rows) + i * job.row_size());
          }
        });
    multiply(context, job, rows, batch * pixels, bias.as<const T>(), y.as<T>());
  });
}

}  // namespace

OPKILN_KERNEL(DeformConv, deform_conv);

}  // namespace opkiln
