// Convolutions of 8-bit tensors: ConvInteger and QLinearConv.
#include "ops/convolution/depthwise.h"
#include "ops/kernel.h"
#include "ops/quantized/quantized.h"

namespace opkiln {
namespace {

constexpr Declaration kConvInteger{.id = "ConvInteger",
                                   .since = 10,
                                   .signature = "x w x_zero_point? w_zero_point? -> y:int32",
                                   .attributes = {kWindowAttributes, "group:int"},
                                   .arguments = {input(0, kBytes)},
                                   .features = kGroupings,
                                   .classify = classify_convolution};
constexpr Declaration kQLinearConv{
    .id = "QLinearConv",
    .since = 10,
    .signature = "x x_scale x_zero_point? w w_scale w_zero_point? y_scale y_zero_point B? -> y:7",
    .attributes = {kWindowAttributes, "group:int"},
    .arguments = {input(0, kBytes)},
    .features = kGroupings,
    .classify = classify_convolution};
constexpr Declaration kMsQLinearConv{
    .id = "MsQLinearConv",
    .signature = "x x_scale x_zero_point? w w_scale w_zero_point? y_scale y_zero_point B? -> y:7",
    .attributes = {kWindowAttributes, "channels_last:flag group:int"},
    .arguments = {input(0, kBytes)},
    .features = kGroupings,
    .classify = classify_convolution};

// A float holds the sum of this many products of 9-bit integers exactly.
constexpr int64_t kMostExactTaps = (1 << 24) / (255 * 255);

void convolve_bytes(Context& context, const Convolution& convolution, const ByteWeights& weights,
                    Stager stage, const simd::Epilogue& epilogue) {
  simd::Product product = patches_of(context, convolution, sizeof(int16_t), stage);
  product.run_length = simd::words_for(product.run_length);
  product.epilogue = epilogue;
  const int64_t depth = product.runs * product.run_length;
  const int64_t columns = product.columns;
  const int64_t words = simd::packed_integer_size(depth, columns);
  product.b = context.memory.derive<float>(
      weights.constancy, convolution.groups * words,
      [=, run = 2 * product.run_length](Step step, float* packed) {
        const View& bank = convolution.weights;
        const int64_t per_run = convolution.taps_per_run();
        for (int64_t group = 0; group < convolution.groups; ++group) {
          for (int64_t tap = 0; tap < convolution.window.taps(); ++tap) {
            const char* corner =
                step.open(bank.data) + group * columns * bank.strides[0] + convolution.weight_offset(tap);
            simd::pack_integers({reinterpret_cast<const uint8_t*>(corner), weights.is_signed, bank.strides[1],
                                 bank.strides[0], step.open(weights.zero_points) + group * columns},
                                tap / per_run * run + tap % per_run * bank.shape[1], bank.shape[1], depth,
                                columns, packed + group * words);
          }
        }
      });
  multiply_groups(context, convolution, product, words, sizeof(int16_t), simd::multiply_integers);
}

template <const Declaration& kKernel>
void convolve_centered(Context& context, Convolution convolution, int zero_point_index,
                       const ByteWeights& weights, const simd::Epilogue& epilogue) {
  if (convolution.output_shape().count() == 0) return;
  const Tensor zero_point = zero_point_of(context, zero_point_index, context.inputs.value(0).type);
  require(zero_point.count() == 1, "the input needs a single zero point");
  convolution.weight_constancy = weights.constancy;
  constexpr bool kHasGroups = enabled(kKernel, Feature::kGrouped);
  const auto stage = [&](const View& to, const View& from) {
    const View operands[] = {to, from, view_of(zero_point.data, 1, {})};
    const bool to_float = kHasGroups && to.element_size == sizeof(float);
    context.steps.sweep(Sweep(to.shape, operands,
                              to_float ? centering<enabled(kKernel), float>(zero_point.type)
                                       : centering<enabled(kKernel), int16_t>(zero_point.type)));
  };
  if (kHasGroups && convolution.is_depthwise() && convolution.window.taps() <= kMostExactTaps) {
    convolve_depthwise(context, convolution, epilogue, stage,
                       [weights](Step step, const char* weight, int64_t channel) {
                         return static_cast<float>(weights.at(step, weight, channel));
                       });
  } else {
    convolve_bytes(context, convolution, weights, stage, epilogue);
  }
}

void conv_integer(Context& context) {
  const Convolution convolution =
      convolution_of(context, context.inputs.tensor(0).view(), context.inputs.to_pack(1));
  const int64_t filters = convolution.filters();
  const ByteWeights weights = byte_weights(context, 1, 3, filters);
  convolve_centered<kConvInteger>(
      context, convolution, 2, weights,
      finish_integers(context, convolution.output_shape(), Layout::kChannelsLast, filters));
}

// With channels_last the model's own shapes are [batch, spatial..., channels].
template <const Declaration& kKernel>
void qlinear_conv(Context& context) {
  const Requantization to_bytes = Requantization::read(context, 6);
  const bool channels_last = context.attributes.flag("channels_last");
  View x = context.inputs.tensor(0).view();
  const int last = x.shape.rank() - 1;
  if (channels_last && last > 1) {
    x.shape.move(last, 1);
    x.strides.move(last, 1);
  }
  const Convolution convolution = convolution_of(context, x, context.inputs.to_pack(3));
  const int64_t filters = convolution.filters();
  Shape shape = convolution.output_shape();
  if (channels_last) shape.move(1, last);
  Fusion fusion(context, context.inputs.value(7).type, shape,
                channels_last ? Layout::kPlain : Layout::kChannelsLast, filters);
  fusion.multiply(context.inputs.plain(1));
  fusion.multiply(context.inputs.plain(4));
  simd::Epilogue epilogue = to_bytes.finish(fusion);
  epilogue.integer_bias = integer_bias(context, 8, filters);
  convolve_centered<kKernel>(context, convolution, 2, byte_weights(context, 3, 5, filters), epilogue);
}

}  // namespace

OPKILN_KERNEL(ConvInteger, conv_integer);
OPKILN_KERNEL(QLinearConv, qlinear_conv<kQLinearConv>);
OPKILN_KERNEL(MsQLinearConv, qlinear_conv<kMsQLinearConv>);

}  // namespace opkiln
