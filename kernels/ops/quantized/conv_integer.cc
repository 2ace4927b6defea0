// Convolutions of 8-bit tensors: ConvInteger and QLinearConv.
#include "ops/kernel.h"
#include "ops/quantized/byte_convolution.h"
#include "ops/quantized/quantized.h"

namespace opkiln {
namespace {

// As has_symmetric_weights will find.
template <int kWeights, int kZeroPoints>
ExtraSet asymmetry(const Verdict& verdict) {
  const ElementType type = verdict.input(kWeights).type;
  const bool is_symmetric =
      verdict.has_input(kZeroPoints)
          ? kBytes.contains(type) && verdict.is_all(kZeroPoints, type == kInt8 ? 0 : 128)
          : type == kInt8;
  return is_symmetric ? ExtraSet() : Extra::kAsymmetricWeights;
}

constexpr Declaration kConvInteger{.id = "ConvInteger",
                                   .since = 10,
                                   .signature = "x w:int8|uint8 x_zero_point?:0 w_zero_point?:1 -> y:int32",
                                   .attributes = {kWindowAttributes, "group:int"},
                                   .arguments = {input(0, kBytes)},
                                   .features = kGroupings,
                                   .classify = classify_convolution,
                                   .extras = asymmetry<1, 3>,
                                   .check_constants = check_filters<1, kNoBias>};
constexpr Declaration kQLinearConv{
    .id = "QLinearConv",
    .since = 10,
    .signature =
        "x x_scale:float x_zero_point?:0 w:int8|uint8 w_scale:float w_zero_point?:3 y_scale:float "
        "y_zero_point:int8|uint8 B?:int32 -> y:7",
    .attributes = {kWindowAttributes, "group:int"},
    .arguments = {input(0, kBytes)},
    .features = kGroupings,
    .classify = classify_convolution,
    .extras = asymmetry<3, 5>,
    .check_constants = check_filters<3, 8>};
constexpr Declaration kMsQLinearConv{
    .id = "MsQLinearConv",
    .signature =
        "x x_scale:float x_zero_point?:0 w:int8|uint8 w_scale:float w_zero_point?:3 y_scale:float "
        "y_zero_point:int8|uint8 B?:int32 -> y:7",
    .attributes = {kWindowAttributes, "channels_last:flag group:int"},
    .arguments = {input(0, kBytes)},
    .features = kGroupings,
    .classify = classify_convolution,
    .extras = asymmetry<3, 5>,
    .check_constants = check_filters<3, 8>};

void conv_integer(Context& context) {
  const bool is_symmetric = has_symmetric_weights(context, 1, 3);
  const Convolution convolution =
      convolution_of(context, context.inputs.tensor(0).view(), context.inputs.to_pack(1));
  const OutputStage stage(context.outputs.make(0, kInt32, convolution.output_shape(), Layout::kChannelsLast),
                          convolution.filters());
  describe_byte_convolution<enabled(kConvInteger, Feature::kGrouped)>(context, convolution, {2, 1, 3},
                                                                      is_symmetric, stage);
}

// With channels_last the model's own shapes are [batch, spatial..., channels].
template <const Declaration& kKernel>
void qlinear_conv(Context& context) {
  const Requantization to_bytes = Requantization::read(context, 6);
  const bool is_symmetric = has_symmetric_weights(context, 3, 5);
  const bool channels_last = kKernel.id == "MsQLinearConv" && context.attributes.flag("channels_last");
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
  OutputStage stage(context.outputs.make(0, context.inputs.value(7).type, shape,
                                         channels_last ? Layout::kPlain : Layout::kChannelsLast),
                    filters);
  stage.epilogue.integer_bias = integer_bias(context, 8, filters);
  stage.multiply(context, context.inputs.plain(1));
  stage.multiply(context, context.inputs.plain(4));
  to_bytes.apply(context, stage);
  describe_byte_convolution<enabled(kKernel, Feature::kGrouped)>(context, convolution, {2, 3, 5},
                                                                 is_symmetric, stage);
}

}  // namespace

OPKILN_KERNEL(ConvInteger, conv_integer);
OPKILN_KERNEL(QLinearConv, qlinear_conv<kQLinearConv>);
OPKILN_KERNEL(MsQLinearConv, qlinear_conv<kMsQLinearConv>);

}  // namespace opkiln
