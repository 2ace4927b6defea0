// How a convolution or a matrix product stores its sums. Its kernel adds the node's own bias and activation,
// and passes may add more.
#pragma once

#include "ops/matrices/planned_product.h"
#include "runtime/context.h"

namespace opkiln {

struct OutputStage {
  // In the order in which they apply.
  enum class Part : uint8_t { kAffine, kResidual, kLeak, kClamp, kCurve };

  // The columns are the channels of a channels-last result, and otherwise its last axis, if they have one:
  // a product with a vector does not.
  OutputStage(const Tensor& result, int64_t columns);

  // Another tensor of the same shape becomes the result.
  void store_in(const Tensor& tensor);

  // Whether it stores floats, and has no later part. Only scales and shifts can come twice.
  bool may_add(Part part) const {
    return epilogue.type == kFloat && (last_part < part || last_part == Part::kAffine);
  }

  bool lies_as_result(const Tensor& tensor) const;

  // Whether a tensor has one value for all, or one for each column, when it is broadcast to the result.
  bool is_per_column(const Tensor& tensor) const;

  // A bias, before any other shift. It has a term for each column, and is read where it is.
  void shift_by(const Tensor& terms);

  // In this order. The float tensors have one element, or one for each column, and `transform` takes null.
  void multiply(Context& context, const Tensor& factors) { transform(context, &factors, nullptr); }
  void multiply(Context& context, float factor);
  void add(Context& context, const Tensor& terms) { transform(context, nullptr, &terms); }
  void transform(Context& context, const Tensor* factors, const Tensor* terms);
  void add_residual(const Tensor& residual);
  void leak(Context& context, const Tensor* slopes, float otherwise);
  void clamp(float low, float high);
  void apply(simd::Curve curve);

  const Tensor* result;
  int64_t columns;
  Layout layout;
  int column_axis;  // Negative if there is none.
  Part last_part = Part::kAffine;
  Constancy affine_constancy = Constancy::kPerPlan;
  PlannedEpilogue epilogue;

  // What the microkernel can do besides: a curve; a result of bytes; one whose rows are further apart.
  bool takes_curve = false, takes_bytes = false, takes_stride = false;
};

struct ProductWork : Description {
  static constexpr Kinds kKinds =
      Kind::kProduct | Kind::kMatrices | Kind::kConvolution | Kind::kDepthwise | Kind::kByteDepthwise;

  OutputStage stage;
};

// Describes a product of which passes see only the output stage. `lower(Context&, const PlannedEpilogue&)`
// records its steps.
template <Lasting Lower>
void describe_product(Context& context, const char* method, const OutputStage& stage, const Lower& lower) {
  struct Work : ProductWork {
    Lower record;
  };
  const auto call = [](Context& later, const Description& self) {
    const auto& work = static_cast<const Work&>(self);
    work.record(later, work.stage.epilogue);
  };
  context.steps.describe(Work{{{Description::Kind::kProduct, method, call}, stage}, lower});
}

}  // namespace opkiln
