// Factors and terms for each column, batch normalisation among them, fold into one scale and one shift. So
// does the Cast that makes floats of integer sums.
#include "passes/followers.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

bool add(Context& context, OutputStage& stage, const Effect& effect) {
  if (stage.epilogue.type == kInt32) return effect.kind == Effect::Kind::kToFloat;
  const auto fits = [&](const Tensor* tensor) { return tensor == nullptr || stage.is_per_column(*tensor); };
  if (effect.kind != Effect::Kind::kAffine || !stage.may_add(OutputStage::Part::kAffine) ||
      !fits(effect.factors) || !fits(effect.terms)) {
    return false;
  }
  stage.transform(context, effect.factors, effect.terms);
  return true;
}

void fuse_all(Plan& plan) { fuse_followers(plan, add); }

}  // namespace

OPKILN_PASS(
    fold_scales, "folded scales",
    "*Conv*|*Gemm|*MatMul* speed|BatchNormalization|ConvInteger|MatMulInteger|qdq_convolution|qdq_product",
    fuse_all)

}  // namespace opkiln
