#include "ops/quantized/byte_pool.h"

#include "base/vectorize.h"
#include "ops/pooling/pooling.h"
#include "types/dispatch.h"

namespace opkiln {
namespace {

// Signed bytes are handled as unsigned ones with the top bit flipped.
struct Quantization {
  float scale;
  int zero_point;
  int flip;

  Quantization(Context& context, int index)
      : scale(static_cast<float>(context.parameters.number(index))),
        flip(context.inputs.value(0).type == kInt8 ? 128 : 0) {
    if (!kBytes.contains(context.inputs.value(0).type)) fail_excluded(context.inputs.value(0).type);
    zero_point = context.inputs.has(index + 1) ? static_cast<int>(context.parameters.integer(index + 1)) : 0;
  }
};

Source<float> dequantized(Context& context, const Tensor& x, Quantization in) {
  const auto y = context.memory.temporary<float>(x.count());
  context.steps.run_parallel((x.count() + 63) / 64, 32, [
    =, bytes = x.as<uint8_t>(), count = x.count()
  ](Step step, int64_t first, int64_t last) __attribute__((flatten)) {
    vectorized(lanes::kLesser(64 * last, count) - 64 * first,
               [in, from = step.open(bytes) + 64 * first, to = step.open(y) + 64 * first](int64_t i) {
                 to[i] = static_cast<float>((from[i] ^ in.flip) - in.flip - in.zero_point) * in.scale;
               });
  });
  return y;
}

// y = round(level(x)) + offset
template <class Level>
void quantize(Context& context, Source<float> levels, Handle<void> y, int64_t count, int offset, int flip,
              Level level) {
  context.steps.run([=](Step step) __attribute__((flatten)) {
    vectorized(count,
               [x = step.open(levels), offset, flip, level, to = step.open(y.as<uint8_t>())](int64_t i) {
                 constexpr float kRounder = 0x1.8p23F;
                 const float bounded = lanes::kLesser(512.0F, lanes::kGreater(-512.0F, level(x[i])));
                 const int rounded = static_cast<int>(bounded + kRounder - kRounder) + offset + flip;
                 to[i] = static_cast<uint8_t>(lanes::kLesser(255, lanes::kGreater(0, rounded)) ^ flip);
               });
  });
}

// Sums the pixels of channels-last images, less the zero point.
Source<float> channel_sums(Context& context, const Tensor& x, Quantization in) {
  constexpr int64_t kStrip = 256;
  const int64_t channels = x.shape[1], pixels = x.shape.count(2, x.rank());
  require(pixels < 1 << 23, "the image is too large for 32-bit sums");
  const int64_t strips = (channels + kStrip - 1) / kStrip;
  const auto sums = context.memory.temporary<float>(x.shape.count(0, 2));
  const auto add =
      [ =, bytes = x.as<uint8_t>() ](Step step, int64_t first, int64_t last) __attribute__((flatten)) {
    for (int64_t strip = first; strip < last; ++strip) {
      const int64_t image = strip / strips, start = strip % strips * kStrip;
      const int64_t count = lanes::kLesser(kStrip, channels - start);
      int32_t totals[kStrip] = {};
      for (int64_t pixel = image * pixels; pixel < (image + 1) * pixels; ++pixel) {
        vectorized(count, [&totals, from = step.open(bytes) + pixel * channels + start,
                           flip = in.flip](int64_t i) { totals[i] += from[i] ^ flip; });
      }
      const auto zero = static_cast<int32_t>(pixels * (in.zero_point + in.flip));
      for (int64_t i = 0; i < count; ++i)
        step.open(sums)[image * channels + start + i] = static_cast<float>(totals[i] - zero);
    }
  };
  context.steps.run_parallel(x.shape[0] * strips, pixels * kStrip / 4 + 1, add);
  return sums;
}

}  // namespace

void qlinear_global_average(Context& context) {
  const Quantization in(context, 1), out(context, 3);
  const bool nhwc = context.attributes.flag("channels_last");
  const Tensor x = images_input(context, nhwc);
  Shape shape = Shape::filled(x.rank(), 1);
  shape[0] = x.shape[0];
  shape[1] = x.shape[1];
  const float factor = in.scale / (out.scale * static_cast<float>(x.shape.count(2, x.rank())));
  const Source<float> sums = channel_sums(context, x, in);
  quantize(context, sums, images_output(context, x.type, shape, nhwc), shape.count(), out.zero_point,
           out.flip, [factor](float sum) { return sum * factor; });
}

void qlinear_average(Context& context) {
  const Quantization in(context, 1), out(context, 3);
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
  quantize(context, means, images_output(context, x.type, shape, nhwc), shape.count(), 0, out.flip,
           [out](float mean) { return mean / out.scale + static_cast<float>(out.zero_point); });
}

}  // namespace opkiln
