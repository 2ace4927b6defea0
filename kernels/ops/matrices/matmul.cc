// MatMul and Gemm, and ONNX Runtime's fused forms of them. Only float has microkernels.
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/matrices/fused_activation.h"
#include "ops/matrices/matrices.h"
#include "ops/matrices/plain_product.h"
#include "types/convert.h"

namespace opkiln {
namespace {

constexpr TypeArgument kFactor = input(0, kFloats).since(9, kIndexes | kUint32 | kUint64);

bool is_scaled(const model::Attributes& attributes) {
  return attributes.get<float>("alpha", 1) != 1 || attributes.get<float>("beta", 1) != 1;
}

ExtraSet scaling(const Verdict& verdict) {
  return is_scaled(verdict.attributes) ? Extra::kScaledGemm : ExtraSet();
}

constexpr Declaration kMatMul{.id = "MatMul", .signature = "A B:0 -> C", .arguments = {kFactor}};
constexpr Declaration kGemm{.id = "Gemm",
                            .since = 7,
                            .signature = "A B:0 C?:0 -> Y",
                            .attributes = {"alpha:float beta:float transA:flag transB:flag"},
                            .arguments = {kFactor},
                            .extras = scaling};
constexpr Declaration kMsFusedMatMul{
    .id = "MsFusedMatMul",
    .signature = "A B:0 -> Y",
    .attributes = {"alpha:float transA:flag transB:flag transBatchA:flag transBatchB:flag"},
    .arguments = {input(0, kFloats)},
    .extras = scaling};
constexpr Declaration kMsTransposeMatMul{
    .id = "MsTransposeMatMul",
    .signature = "A B:0 -> Y",
    .attributes = {"alpha:float transA:flag transB:flag transBatchA:flag transBatchB:flag"},
    .arguments = {input(0, kFloats)},
    .extras = scaling};
constexpr Declaration kMsFusedGemm{
    .id = "MsFusedGemm",
    .signature = "A B:0 C?:0 -> Y",
    .attributes = {kActivationAttribute,
                   "activation_alpha:float activation_beta:float activation_gamma:float",
                   "alpha:float beta:float transA:flag transB:flag"},
    .arguments = {input(0, kSingles)},
    .features = kActivations,
    .classify = classify_activation,
    .extras = scaling};

template <const Declaration& kKernel>
constexpr bool kIsGemm = kKernel.id.ends_with("Gemm");

// transBatch makes the first axis the rows of the matrices.
template <const Declaration& kKernel>
View operand(Context& context, int index, const char* transpose, const char* transpose_batch) {
  const bool is_packed = index == 1 && stored_as(context.inputs.info(index).type) == kFloat;
  View view = (is_packed ? context.inputs.to_pack(index) : context.inputs.tensor(index)).view();
  if (!kIsGemm<kKernel> && context.attributes.flag(transpose_batch)) {
    const int rank = view.shape.rank();
    require(rank > 2, "transBatch needs a batch");
    Shape order;
    for (int axis = 1; axis < rank; ++axis) order.push(axis);
    order.insert(rank - 2, 0);
    view = view.permuted(order);
  }
  return context.attributes.flag(transpose) ? transposed(view) : view;
}

// alpha * A * B + beta * C
template <class T>
void multiply_plainly(Context& context, const Matrices& matrices, ElementType type) {
  const double alpha = context.attributes.get<float>("alpha", 1);
  const double beta = context.inputs.has(2) ? context.attributes.get<float>("beta", 1) : 0;
  const View c =
      beta != 0 ? context.inputs.plain(2).view().broadcast_to(broadcast(matrices.result, {1, 1})) : View();
  const auto times = [](double factor, T x) { return factor == 1 ? x : converted<T>(factor * x); };
  const Handle<T> y = context.outputs.make(0, type, matrices.result).as<T>();
  PlainProduct<T>::record(context, matrices, context.inputs.info(1).constancy, y);
  if (alpha == 1 && beta == 0) return;
  const int64_t columns = matrices.columns;
  context.steps.run_parallel(
      matrices.batch.count() * matrices.rows, 4 * columns, [=](Step step, int64_t first, int64_t last) {
        for (int64_t row = first; row < last; ++row) {
          T* sums = step.open(y) + row * columns;
          for (int64_t n = 0; n < columns; ++n) sums[n] = times(alpha, sums[n]);
          if (beta == 0) continue;
          const int rank = c.shape.rank();
          const char* terms = step.open(c.data) + matrices.place(c, row / matrices.rows).offset +
                              row % matrices.rows * c.strides[rank - 2];
          for (int64_t n = 0; n < columns; ++n)
            sums[n] += times(beta, *reinterpret_cast<const T*>(terms + n * c.strides[rank - 1]));
        }
      });
}

void add_c(Context& context, OutputStage& stage) {
  const auto beta = context.attributes.get<float>("beta", 1);
  if (!context.inputs.has(2) || beta == 0) return;
  const Shape& shape = stage.result->shape;
  Tensor c = context.inputs.plain(2);
  if (beta == 1 && stage.is_per_column(c) && c.count() == stage.columns) return stage.shift_by(c);
  if (beta != 1 || c.shape != shape) {
    const Handle<float> scaled = context.memory.temporary<float>(shape.count());
    context.steps.copy(view_of(scaled, sizeof(float), shape), c.view());
    if (beta != 1) {
      context.steps.run([=, count = shape.count()](Step step) {
        for (float& element : std::span(step.open(scaled), count)) element *= beta;
      });
    }
    c.data = scaled;
    c.shape = shape;
  }
  stage.add_residual(c);
}

template <const Declaration& kKernel>
void multiply_as_floats(Context& context, const Matrices& matrices, ElementType type) {
  OutputStage stage(context.outputs.make(0, type, matrices.result), matrices.columns);
  if (kKernel.extras != nullptr && is_scaled(context.attributes)) {
    require_extra<Extra::kScaledGemm>();
    stage.multiply(context, context.attributes.get<float>("alpha", 1));
  }
  if constexpr (kIsGemm<kKernel>) add_c(context, stage);
  if constexpr (!kKernel.features.empty())
    activate<enabled(kKernel, Feature::kCurvedActivation)>(context, stage);
  describe_float_product<kIsGemm<kKernel> ? multiply_by_matrix : multiply_floats>(
      context, matrices, context.inputs.info(1).constancy, stage);
}

template <const Declaration& kKernel>
void matmul(Context& context) {
  const ElementType type = common_type(context);
  if constexpr (kIsGemm<kKernel>) {
    require(
        (context.inputs.value(0).rank() == 2 || context.version >= 29) && context.inputs.info(1).rank() == 2,
        "A and B must be matrices");
  } else {
    require(context.inputs.count() == 2, "it needs 2 inputs");
  }
  const Matrices matrices = matrices_of(operand<kKernel>(context, 0, "transA", "transBatchA"),
                                        operand<kKernel>(context, 1, "transB", "transBatchB"));
  dispatch<enabled(kKernel)>(type, [&]<class T>() {
    if constexpr (std::is_same_v<T, float>) {
      multiply_as_floats<kKernel>(context, matrices, type);
    } else {
      multiply_plainly<T>(context, matrices, type);
    }
  });
}

}  // namespace

OPKILN_KERNEL(MatMul, matmul<kMatMul>);
OPKILN_KERNEL(Gemm, matmul<kGemm>);
OPKILN_KERNEL(MsFusedMatMul, matmul<kMsFusedMatMul>);
OPKILN_KERNEL(MsTransposeMatMul, matmul<kMsTransposeMatMul>);
OPKILN_KERNEL(MsFusedGemm, matmul<kMsFusedGemm>);

}  // namespace opkiln
