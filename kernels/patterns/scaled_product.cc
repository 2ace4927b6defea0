// A float product with a DequantizeLinear of 8-bit weights, which stay bytes.
#include "patterns/product.h"
#include "simd/narrow_gemm.h"

namespace opkiln {
namespace {

void multiply(Context& context, const Matrices& matrices, const PlannedEpilogue& epilogue) {
  if (matrices.result.count() == 0) return;
  const Tensor& b = context.inputs.info(ProductOf::kB);
  PlannedProduct product = float_product(context, matrices, epilogue);
  const Tensor& scale = context.inputs.plain(ProductOf::kScale);
  const Tensor zero_point =
      context.inputs.has(ProductOf::kZeroPoint) ? context.inputs.plain(ProductOf::kZeroPoint) : Tensor();
  const auto pack = [=, bytes = matrices.b, is_signed = b.type == kInt8](Step step, float* packed) {
    // A few panels at a time.
    constexpr int64_t kColumns = 256;
    float scales[kColumns];
    int32_t zero_points[kColumns] = {};
    const int64_t depth = bytes.shape[0], stride = scale.count() != 1 ? 1 : 0;
    for (int64_t first = 0; first < bytes.shape[1]; first += kColumns) {
      const int64_t count = bytes.shape[1] - first < kColumns ? bytes.shape[1] - first : kColumns;
      for (int64_t i = 0; i < count; ++i) {
        scales[i] = step.open(scale.as<float>())[(first + i) * stride];
        if (zero_point.data == nullptr) continue;
        zero_points[i] = static_cast<int32_t>(Contents(step, zero_point).integer((first + i) * stride));
      }
      simd::pack_scaled({step.open(bytes.data.as<uint8_t>()) + first * bytes.strides[1], is_signed,
                         bytes.strides[0], bytes.strides[1], zero_points},
                        scales, depth, count, packed + simd::packed_scaled_size(depth, first));
    }
  };
  product.b = context.memory.pack<float>(Constancy::kWeight,
                                         simd::packed_scaled_size(matrices.depth, matrices.columns), pack,
                                         Orientation::of(matrices.b));
  multiply_stacks(context, matrices, product, 0, simd::multiply_scaled);
}

void describe(Context& context) {
  const Matrices matrices = matrices_with(context, context.inputs.to_pack(ProductOf::kB));
  describe_product(
      context, "product with 8-bit weights", output_stage_of(context, matrices),
      [=](Context& later, const PlannedEpilogue& epilogue) { multiply(later, matrices, epilogue); });
}

void find(Match match) {
  ProductOf product;
  if (!product.begin(match)) return;
  ValueId& b = product.inputs[ProductOf::kB];
  product.untranspose(match);
  const int column_axis = product.order.rank() == 2 ? static_cast<int>(product.order[1]) : 1;
  const model::Node* node = match.maker(b, "DequantizeLinear", 3);
  if (node == nullptr) node = match.maker(b, "DequantizeLinear", 2);
  if (node == nullptr) return;
  b = node->inputs[0];
  product.inputs[ProductOf::kScale] = node->inputs[1];
  product.inputs[ProductOf::kZeroPoint] = node->inputs.size() == 3 ? node->inputs[2] : kAbsent;
  product.untranspose(match);

  const Tensor *bytes = match.graph.weight(b), *scale = match.graph.weight(node->inputs[1]);
  const Tensor* zero_point = match.graph.weight(product.inputs[ProductOf::kZeroPoint]);
  if (bytes == nullptr || bytes->rank() != 2 || product.order.rank() > 2 || !kBytes.contains(bytes->type) ||
      scale == nullptr || !kSingles.contains(scale->type)) {
    return;
  }
  const model::Attributes attributes(*node);
  const int64_t columns = bytes->shape[product.order.rank() == 2 ? static_cast<int>(product.order[1]) : 1];
  const auto axis = attributes.get<int64_t>("axis", 1);
  const bool scales_columns =
      scale->count() == 1 || (scale->shape == Shape{columns} && !attributes.flag("block_size") &&
                              (axis == column_axis || axis == column_axis - 2));
  const bool zero_point_fits = zero_point != nullptr
                                   ? zero_point->type == bytes->type && zero_point->count() == scale->count()
                                   : product.inputs[ProductOf::kZeroPoint] == kAbsent;
  if (scales_columns && zero_point_fits) product.replace(match, "ScaledMatMul", describe);
}

}  // namespace

OPKILN_PATTERN(scaled_product, "8-bit weights", "MatMul|Gemm DequantizeLinear", find)

}  // namespace opkiln
