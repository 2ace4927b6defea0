// QLinearSigmoid, QLinearLeakyRelu and QLinearSoftmax, all by table.
#include "ops/kernel.h"
#include "ops/quantized/byte_table.h"
#include "ops/shared/curves.h"

namespace opkiln {
namespace {

constexpr Declaration kMsQLinearSigmoid{
    .id = "MsQLinearSigmoid",
    .signature = "X X_scale:float X_zero_point?:0 Y_scale:float Y_zero_point?:0 -> Y",
    .arguments = {any_input(0, kBytes)}};
constexpr Declaration kMsQLinearLeakyRelu{
    .id = "MsQLinearLeakyRelu",
    .signature = "X X_scale:float X_zero_point?:0 Y_scale:float Y_zero_point?:0 -> Y",
    .attributes = {"alpha:float"},
    .arguments = {any_input(0, kBytes)}};
constexpr Declaration kMsQLinearSoftmax{
    .id = "MsQLinearSoftmax",
    .signature = "X X_scale:float X_zero_point?:0 Y_scale:float Y_zero_point?:0 -> Y",
    .attributes = {"axis:int opset!:int"},
    .arguments = {any_input(0, kBytes)}};

void map_bytes(Context& context, FunctionRef<float(float)> function) {
  const Tensor& x = context.inputs.tensor(0);
  if (!kBytes.contains(x.type)) fail_excluded(x.type);
  const uint8_t* table = byte_table(context, x.type, read_byte_scale(context, 3, x.type),
                                    read_byte_scale(context, 1, x.type), function);
  look_up(context, context.outputs.make_in_place(0, x.type, x.shape, x.layout).view(), x.view(), table);
}

void sigmoid(Context& context) {
  map_bytes(context, [](float x) { return curves::sigmoid(x); });
}

void leaky_relu(Context& context) {
  map_bytes(context, [alpha = context.attributes.get<float>("alpha", 0.01F)](float x) {
    return x < 0 ? alpha * x : x;
  });
}

struct Softmax {
  Source<uint8_t> input;
  Handle<uint8_t> output;
  int64_t length, stride;
  const float* powers;  // By the distance below a row's greatest element.
  float levels, zero_point;
  int flip;  // Turns signed bytes into unsigned ones of the same order, and back.

  void operator()(Step step, int64_t first, int64_t last) const {
    const Softmax local = *this;
    for (int64_t row = first; row < last; ++row) {
      local.normalize(step.open(input), step.open(output), row / stride * stride * length + row % stride);
    }
  }

  [[gnu::always_inline]] void normalize(const uint8_t* x, uint8_t* y, int64_t start) const {
    const int64_t end = start + length * stride;
    int greatest = 0;
    float sum = 0;
    for (int64_t i = start; i < end; i += stride) greatest = curves::at_least(x[i] ^ flip, greatest);
    for (int64_t i = start; i < end; i += stride) sum += powers[greatest - (x[i] ^ flip)];
    const float ratio = levels / sum;
    for (int64_t i = start; i < end; i += stride) {
      const float level = std::rint(powers[greatest - (x[i] ^ flip)] * ratio) + zero_point;
      y[i] = static_cast<int>(level < 255 ? level : 255) ^ flip;
    }
  }
};

void softmax(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  if (!kBytes.contains(x.type)) fail_excluded(x.type);
  const ByteScale from = read_byte_scale(context, 1, x.type);
  const ByteScale to = read_byte_scale(context, 3, x.type);
  require(from.scale >= 0 && to.scale > 0, "the scales must be positive");
  // Before opset 13, Softmax took all the axes from the given one on as one.
  const bool single_axis = context.attributes.required<int64_t>("opset") >= 13;
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", single_axis ? -1 : 1));
  const int end = single_axis ? axis + 1 : x.rank();
  const int flip = x.type == kInt8 ? 128 : 0;
  auto* powers = context.memory.table<float>(256);
  for (int distance = 0; distance < 256; ++distance) powers[distance] = curves::exp(-distance * from.scale);
  const Softmax rows = {.input = x.as<uint8_t>(),
                        .output = context.outputs.make(0, x.type, x.shape).as<uint8_t>(),
                        .length = x.shape.count(axis, end),
                        .stride = x.shape.count(end, x.rank()),
                        .powers = powers,
                        .levels = std::floor(1 / to.scale),  // ONNX Runtime takes a whole number of them.
                        .zero_point = static_cast<float>(to.zero_point + flip),
                        .flip = flip};
  if (x.count() != 0) context.steps.run_parallel(x.count() / rows.length, 12 * rows.length, rows);
}

}  // namespace

OPKILN_KERNEL(MsQLinearSigmoid, sigmoid);
OPKILN_KERNEL(MsQLinearLeakyRelu, leaky_relu);
OPKILN_KERNEL(MsQLinearSoftmax, softmax);

}  // namespace opkiln
