#include "server/usage/node_kind.h"

#include <map>
#include <mutex>

#include "server/usage/schemas.h"
#include "server/usage/text.h"

namespace opkiln {
namespace {

// Every other operator is taken to keep its axes.
constexpr std::string_view kBoundToAxes =
    "AveragePool BatchNormalization ConstantOfShape Conv ConvInteger ConvTranspose DynamicQuantizeMatMul "
    "Einsum Flatten FusedConv FusedGemm FusedMatMul GRU Gemm GlobalAveragePool GlobalMaxPool "
    "InstanceNormalization LSTM Loop MatMul MatMulInteger MatMulIntegerToFloat MatMulNBits NonZero QGemm "
    "QLinearConv QLinearMatMul RNN Range Scan Shape Size";

NodeKind describe(std::string_view op) {
  const auto is_among = [op](std::string_view list) { return has_word(list, op); };
  return {.op = op,
          .roles = {role_of(op, Operands::kVariable), role_of(op, Operands::kConstant),
                    role_of(op, Operands::kScalar)},
          .quantizes = op == "QuantizeLinear",
          .dequantizes = op == "DequantizeLinear",
          .casts = is_among("Cast CastLike"),
          .clamps = is_among("Clip Relu"),
          .moves = is_among("MaxPool Reshape Slice Squeeze Transpose Unsqueeze"),
          .multiplies = is_among("Conv ConvTranspose Gemm MatMul"),
          .has_window = is_among("AveragePool Conv FusedConv GlobalAveragePool GlobalMaxPool MaxPool"),
          .convolves = is_among("Conv FusedConv"),
          .keeps_axes = !op.empty() && !is_among(kBoundToAxes),
          .reads_shape = is_among("Shape Size"),
          .takes_part = is_among("Gather Slice"),
          .is_composite = is_composite(op),
          .has_quantized_form = is_among("AveragePool Conv GlobalAveragePool"),
          .is_quantized_form = is_among("QLinearAveragePool QLinearConv QLinearGlobalAveragePool")};
}

}  // namespace

const NodeKind& NodeKind::of(std::string_view domain, std::string_view op) {
  static std::mutex mutex;
  static std::map<std::string_view, NodeKind> kinds;
  const std::span<const Schema> schemas = schemas_of(domain, op);
  const std::string_view name = schemas.empty() ? "" : schemas[0].op;
  const std::scoped_lock lock(mutex);
  const auto found = kinds.find(name);
  return found != kinds.end() ? found->second : kinds.emplace(name, describe(name)).first->second;
}

}  // namespace opkiln
