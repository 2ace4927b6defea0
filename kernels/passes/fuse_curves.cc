// A leak, or an activation such as Sigmoid, is applied while a result is still in the cache.
#include "passes/followers.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

bool add(Context& context, OutputStage& stage, const Effect& effect) {
  if (effect.kind == Effect::Kind::kLeak && stage.may_add(OutputStage::Part::kLeak) &&
      (effect.factors == nullptr || stage.is_per_column(*effect.factors))) {
    stage.leak(context, effect.factors, effect.slope);
  } else if (effect.kind == Effect::Kind::kCurve && stage.may_add(OutputStage::Part::kCurve) &&
             stage.takes_curve) {
    stage.apply(effect.curve);
  } else {
    return false;
  }
  return true;
}

void fuse_all(Plan& plan) { fuse_followers(plan, add); }

}  // namespace

OPKILN_PASS(fuse_curves, "fused activations",
            "speed *Conv*|*Gemm|*MatMul* LeakyRelu|PRelu|Sigmoid|HardSwish|hard_swish", fuse_all)

}  // namespace opkiln
