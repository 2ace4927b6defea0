// QuantizeLinear and DequantizeLinear, per tensor, per axis or in blocks, and DynamicQuantizeLinear.
#include "ops/elementwise/combination.h"
#include "ops/elementwise/elementwise_work.h"
#include "ops/kernel.h"
#include "ops/quantized/dynamic_quantization.h"
#include "simd/byte_levels.h"
#include "types/minifloat.h"

namespace opkiln {
namespace {

constexpr TypeArgument quantized(TypeArgument argument) {
  return argument.since(19, kFloat8s).since(21, kInt16 | kUint16 | kSubByteIntegers | kFloat4E2M1);
}

// Blocks take an axis of their own.
void limit_blocks(Verdict& verdict) {
  if (verdict.attributes.flag("block_size"))
    require(verdict.input(0).rank < kMaxRank, "blocks in a tensor of 8 axes");
}

ExtraSet by_axis(const Verdict& verdict) {
  return verdict.input(1).count != 1 ? Extra::kQuantizedAxes : ExtraSet();
}

constexpr TypeSet kMicrosoftTypes = kBytes | kInt16 | kUint16 | kInt4 | kUint4;

constexpr Declaration kQuantizeLinear{
    .id = "QuantizeLinear",
    .since = 10,
    .signature = "x y_scale:float y_zero_point? -> y:2|output_dtype|uint8",
    .attributes = {"axis:int block_size:int output_dtype:int precision:0|1|10|16 saturate:flag"},
    .arguments = {quantized(output(0, kBytes)), input(0, kSingles)},
    .classify = limit_blocks,
    .extras = by_axis};
constexpr Declaration kDequantizeLinear{.id = "DequantizeLinear",
                                        .since = 10,
                                        .signature = "x x_scale:float x_zero_point?:0 -> y:output_dtype|1",
                                        .attributes = {"axis:int block_size:int output_dtype:0|1|10|16"},
                                        .arguments = {quantized(input(0, kBytes | kInt32))},
                                        .classify = limit_blocks,
                                        .extras = by_axis};
constexpr Declaration kMsQuantizeLinear{
    .id = "MsQuantizeLinear",
    .signature = "x y_scale:float y_zero_point? -> y:2|output_dtype|uint8",
    .attributes = {"axis:int block_size:int output_dtype:int precision:0|1|10|16 saturate:flag"},
    .arguments = {output(0, kMicrosoftTypes), input(0, kSingles)},
    .classify = limit_blocks,
    .extras = by_axis};
constexpr Declaration kMsDequantizeLinear{.id = "MsDequantizeLinear",
                                          .signature = "x x_scale:float x_zero_point?:0 -> y:output_dtype|1",
                                          .attributes = {"axis:int block_size:int output_dtype:0|1|10|16"},
                                          .arguments = {input(0, kMicrosoftTypes | kInt32)},
                                          .classify = limit_blocks,
                                          .extras = by_axis};
constexpr Declaration kDynamicQuantizeLinear{.id = "DynamicQuantizeLinear",
                                             .since = 11,
                                             .signature = "x -> y:uint8 y_scale:float y_zero_point:uint8",
                                             .arguments = {input(0, kFloat)}};

struct ToInteger {
  float low, high;

  template <class T>
  T operator()(float x, float scale, T zero_point) const {
    return round_within(x / scale, low - zero_point, high - zero_point) + zero_point;
  }
  bool fills_a_byte() const { return high - low == 255; }
  static void convert_row(const Plane& plane, int64_t row, simd::Levels levels) {
    simd::narrow_to_bytes(plane.row<float>(1, row), plane.columns, levels, 0, plane.row<uint8_t>(0, row));
  }
};

struct ToMinifloat {
  ElementType type;
  bool saturate;

  float operator()(float x, float scale, float zero_point) const {
    return round_to_minifloat(type, zero_point != 0 ? x / scale + zero_point : x / scale, saturate);
  }
};

struct ToReal {
  template <class T>
  float operator()(T x, float scale, T zero_point) const {
    return static_cast<float>(x - zero_point) * scale;
  }
  static bool fills_a_byte() { return true; }
  static void convert_row(const Plane& plane, int64_t row, simd::Levels levels) {
    simd::widen_bytes(plane.row<uint8_t>(1, row), plane.columns, levels, plane.row<float>(0, row));
  }
};

// The operands are the result, the input, the scale and the zero point, whose type is Quantized.
template <class X, class Quantized, class Function>
void rescale_plane(const Plane& plane) {
  if constexpr (sizeof(Quantized) == 1) {
    using Y = std::invoke_result_t<Function, X, float, Quantized>;
    const bool is_long = plane.columns > 4 * kVectorBlock || !built_with(Extra::kFastPaths);
    const bool is_uniform = is_long && plane.is_dense<Y>(0) && plane.is_dense<X>(1) && plane.is_repeated(2) &&
                            plane.is_repeated(3) &&
                            static_cast<const Function*>(plane.parameters)->fills_a_byte();
    if (is_uniform || (!built_with(Extra::kQuantizedAxes) && !built_with(Extra::kNarrowTypes))) {
      for (int64_t row = 0; row < plane.rows; ++row) {
        Function::convert_row(
            plane, row,
            {*plane.row<float>(2, row), *plane.row<Quantized>(3, row), std::is_signed_v<Quantized>});
      }
      return;
    }
  }
  combine_plane<Function, std::is_integral_v<Quantized> && built_with(Extra::kFastPaths), X, float,
                Quantized>(plane);
}

// Splits `axis` into `blocks` of `length` positions each, from position `start`. A parameter, which has one
// position for each block, repeats along the new axis.
View in_blocks(View view, int axis, int64_t start, int64_t blocks, int64_t length, bool is_parameter) {
  const int64_t stride = view.strides[axis];
  view.narrow(axis, start, blocks, is_parameter ? 1 : length);
  view.shape.insert(axis + 1, length);
  view.strides.insert(axis + 1, is_parameter ? 0 : stride);
  return view;
}

void rescale(Context& context, ElementType result_type, ElementType quantized_type, PlaneFunction function,
             const void* parameters) {
  const Tensor& x = context.inputs.tensor(0);
  const Tensor& scale = context.inputs.plain(1, kFloat);
  if (scale.count() != 1) require_extra<Extra::kQuantizedAxes>();
  const bool is_single = scale.count() == 1;
  const Shape each = is_single ? Shape() : scale.shape;
  const int size = stored_size(quantized_type);
  View zero_point = {context.memory.scratch<int64_t>(1).as<char>(), size, each,
                     Shape::filled(each.rank(), 0)};
  if (context.inputs.has(2)) {
    const Tensor& given = context.inputs.plain(2, quantized_type);
    require(given.count() == scale.count(), "the scale and the zero point differ in size");
    zero_point = view_of(given.data, size, each);
  }
  View operands[] = {context.outputs.make(0, result_type, x.shape, x.layout).view(), x.view(),
                     view_of(scale.data, sizeof(float), each), zero_point};
  if (is_single) return describe_elementwise(context, operands, function, parameters, 3);

  const auto block = context.attributes.get<int64_t>("block_size", 0);
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", 1));
  if (block == 0) {
    require(scale.shape == Shape{x.shape[axis]}, "the scale does not match the axis");
    for (View& parameter : std::span(operands + 2, 2)) {
      const int64_t stride = parameter.strides[0];
      parameter.shape = parameter.strides = Shape::filled(x.rank(), 1);
      parameter.shape[axis] = x.shape[axis];
      parameter.strides[axis] = stride;
    }
    return describe_elementwise(context, operands, function, parameters, 3);
  }

  Shape expected = x.shape;
  const int64_t whole = block > 0 ? x.shape[axis] / block : -1;
  const int64_t rest = x.shape[axis] - whole * block;
  expected[axis] = whole + (rest != 0);
  require(block > 0 && scale.shape == expected, "the scale does not match the blocks");
  for (const bool last : {false, true}) {
    if ((last ? rest : whole) == 0) continue;
    View parts[4];
    for (int i = 0; i < 4; ++i) {
      const int64_t start = !last ? 0 : i < 2 ? whole * block : whole;
      parts[i] = in_blocks(operands[i], axis, start, last ? 1 : whole, last ? rest : block, i >= 2);
    }
    context.steps.sweep(Sweep(parts[0].shape, parts, function, parameters), 3);
  }
}

template <const Declaration& kKernel>
void quantize(Context& context) {
  const ElementType asked = element_type(context.attributes.get<int64_t>("output_dtype", 0));
  const ElementType type = context.inputs.has(2) ? context.inputs.value(2).type
                           : asked != kUndefined ? asked
                                                 : kUint8;
  dispatch<enabled(kKernel)>(type, [&]<class T>() {
    if constexpr (std::is_same_v<T, float>) {
      const ToMinifloat function = {type, context.attributes.flag("saturate", true)};
      rescale(context, type, type, rescale_plane<float, T, ToMinifloat>, &context.memory.keep(function));
    } else {
      const auto levels = static_cast<float>(1 << serialized_bits(type));
      const float low = std::is_signed_v<T> ? -levels / 2 : 0;
      rescale(context, type, type, rescale_plane<float, T, ToInteger>,
              &context.memory.keep(ToInteger{low, low + levels - 1}));
    }
  });
}

Effect quantize_effect(Context& context, int fed_input) {
  if (fed_input != 0 || !context.inputs.has(2) || !context.inputs.are_constant(1) ||
      context.inputs.value(1).count() != 1)
    return {};
  const Tensor& zero_point = context.inputs.value(2);
  const auto factor = static_cast<float>(1 / context.parameters.number(1));
  if (!kBytes.contains(zero_point.type) || zero_point.count() != 1 || !(factor > 0 && factor < 0x1p100F))
    return {};
  return {.kind = Effect::Kind::kQuantize,
          .slope = factor,
          .zero_point = static_cast<int>(context.parameters.integer(2))};
}

template <const Declaration& kKernel>
void dequantize(Context& context) {
  const ElementType asked = element_type(context.attributes.get<int64_t>("output_dtype", 0));
  const ElementType type = asked != kUndefined ? asked : context.inputs.value(1).type;
  require(stored_as(type) == kFloat, "the result must be a float of at most 32 bits");
  dispatch<enabled(kKernel)>(context.inputs.value(0).type, [&]<class T>() {
    rescale(context, type, context.inputs.value(0).type, rescale_plane<T, T, ToReal>,
            &context.memory.keep(ToReal()));
  });
}

void dynamic_quantize(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  quantize_dynamically(context, x, context.outputs.make(0, kUint8, x.shape, x.layout).as<uint8_t>(),
                       context.outputs.make(1, kFloat, {}).as<float>(),
                       context.outputs.make(2, kUint8, {}).as<uint8_t>());
}

}  // namespace

OPKILN_FUSABLE_KERNEL(QuantizeLinear, quantize_effect, quantize<kQuantizeLinear>);
OPKILN_KERNEL(DequantizeLinear, dequantize<kDequantizeLinear>);
OPKILN_KERNEL(MsQuantizeLinear, quantize<kMsQuantizeLinear>);
OPKILN_KERNEL(MsDequantizeLinear, dequantize<kMsDequantizeLinear>);
OPKILN_KERNEL(DynamicQuantizeLinear, dynamic_quantize);

}  // namespace opkiln
