// A product of integers stores bytes, if a QuantizeLinear follows it.
#include <algorithm>

#include "passes/followers.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

// The scale comes before all else, so it applies to the bounds too.
bool add(Context& context, OutputStage& stage, const Effect& effect) {
  const PlannedEpilogue& epilogue = stage.epilogue;
  if (effect.kind != Effect::Kind::kQuantize || !stage.takes_bytes || epilogue.type != kFloat ||
      epilogue.residual != nullptr) {
    return false;
  }
  const auto level = [&](float bound) { return std::clamp(bound * effect.slope, -256.0F, 256.0F); };
  stage.multiply(context, effect.slope);
  stage.clamp(level(epilogue.low), level(epilogue.high));
  stage.epilogue.zero_point = effect.zero_point;
  return true;
}

void fuse_all(Plan& plan) { fuse_followers(plan, add); }

}  // namespace

OPKILN_PASS(fuse_quantization, "fused quantisation", "qdq_convolution|qdq_product", fuse_all)

}  // namespace opkiln
