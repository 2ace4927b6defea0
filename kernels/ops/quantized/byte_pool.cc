#include "ops/quantized/byte_pool.h"

#include "base/vectorize.h"
#include "ops/pooling/pooling.h"
#include "ops/quantized/byte_table.h"
#include "ops/quantized/dynamic_quantization.h"
#include "simd/byte_levels.h"
#include "types/dispatch.h"

namespace opkiln {
namespace {

simd::Levels levels_of(Context& context, int index) {
  const ElementType type = context.inputs.value(0).type;
  if (!kBytes.contains(type)) fail_excluded(type);
  const ByteScale levels = read_byte_scale(context, index, type);
  return {levels.scale, levels.zero_point, type == kInt8};
}

Source<float> dequantized(Context& context, const Tensor& x, simd::Levels in) {
  const auto y = context.memory.temporary<float>(x.count());
  context.steps.run_parallel(
      x.count(), 1, [=, bytes = x.as<uint8_t>()](Step step, int64_t first, int64_t last) {
        simd::widen_bytes(step.open(bytes) + first, last - first, in, step.open(y) + first);
      });
  return y;
}

// Rounds `factor` times the sum of each channel of channels-last images, less its zero point.
void sum_channels(Context& context, const Tensor& x, simd::Levels in, float factor, int zero_point,
                  Handle<uint8_t> y) {
  constexpr int64_t kStrip = 256;
  constexpr int64_t kBatch = 1 << 23;  // The sum of so many bytes fits 32 bits.
  const int64_t channels = x.shape[1], pixels = x.shape.count(2, x.rank());
  const int64_t strips = (channels + kStrip - 1) / kStrip;
  const int flip = in.is_signed ? 128 : 0;
  const auto add = [=, bytes = x.as<uint8_t>()](Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
    for (int64_t strip = first; strip < last; ++strip) {
      const int64_t image = strip / strips, start = strip % strips * kStrip;
      const int64_t count = lanes::kLesser(kStrip, channels - start);
      int64_t totals[kStrip] = {};
      for (int64_t pixel = image * pixels, end = pixel + pixels; pixel < end;) {
        int32_t sums[kStrip] = {};
        for (const int64_t stop = lanes::kLesser(pixel + kBatch, end); pixel < stop; ++pixel) {
          vectorized(count, [&sums, flip, from = step.open(bytes) + pixel * channels + start](int64_t i) {
            sums[i] += from[i] ^ flip;
          });
        }
        for (int64_t i = 0; i < count; ++i) totals[i] += sums[i];
      }
      const int64_t zero = pixels * (in.zero_point + flip);
      for (int64_t i = 0; i < count; ++i) {
        step.open(y)[image * channels + start + i] =
            round_within(static_cast<float>(totals[i] - zero) * factor, -flip - zero_point,
                         255 - flip - zero_point) +
            zero_point;
      }
    }
  };
  context.steps.run_parallel(x.shape[0] * strips, pixels * kStrip / 4 + 1, add);
}

}  // namespace

void qlinear_global_average(Context& context) {
  const simd::Levels in = levels_of(context, 1), out = levels_of(context, 3);
  const bool nhwc = context.attributes.flag("channels_last");
  const Tensor x = images_input(context, nhwc);
  Shape shape = Shape::filled(x.rank(), 1);
  shape[0] = x.shape[0];
  shape[1] = x.shape[1];
  const float factor = in.scale / (out.scale * static_cast<float>(x.shape.count(2, x.rank())));
  sum_channels(context, x, in, factor, out.zero_point,
               images_output(context, x.type, shape, nhwc).as<uint8_t>());
}

void qlinear_average(Context& context) {
  const simd::Levels in = levels_of(context, 1), out = levels_of(context, 3);
  const bool nhwc = context.attributes.flag("channels_last");
  const Tensor x = images_input(context, nhwc);
  const Pooling pooling(context, x.shape);
  bool global = true;
  for (const WindowAxis& axis : pooling.window.axes) {
    global &= axis.kernel == axis.input && axis.output == 1 && axis.pad_before + axis.pad_after == 0;
  }
  if (global) return qlinear_global_average(context);
  const Shape shape = pooling.output_shape();
  const auto means = context.memory.temporary<float>(shape.count());
  average_pool(context, pooling, dequantized(context, x, in), means);
  const auto y = images_output(context, x.type, shape, nhwc).as<uint8_t>();
  context.steps.run_parallel(shape.count(), 1, [=](Step step, int64_t first, int64_t last) {
    simd::narrow_to_bytes(step.open(means) + first, last - first, {out.scale, 0, out.is_signed},
                          static_cast<float>(out.zero_point), step.open(y) + first);
  });
}

}  // namespace opkiln
