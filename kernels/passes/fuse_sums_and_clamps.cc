// A residual sum, and a Relu or a Clip, happen as a convolution or a product stores its result.
#include "passes/followers.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

bool add(Context& /*context*/, OutputStage& stage, const Effect& effect) {
  const bool is_sum = effect.kind == Effect::Kind::kAffine && effect.factors == nullptr &&
                      stored_as(effect.terms->type) == kFloat && stage.lies_as_result(*effect.terms);
  if (is_sum && stage.may_add(OutputStage::Part::kResidual)) {
    stage.add_residual(*effect.terms);
  } else if (effect.kind == Effect::Kind::kClamp && stage.may_add(OutputStage::Part::kClamp)) {
    stage.clamp(effect.low, effect.high);
  } else {
    return false;
  }
  return true;
}

void fuse_all(Plan& plan) { fuse_followers(plan, add); }

}  // namespace

OPKILN_PASS(fuse_sums_and_clamps, "fused sums and clamps", "*Conv*|*Gemm|*MatMul* Add|Relu|Clip", fuse_all)

}  // namespace opkiln
