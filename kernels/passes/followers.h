// What the passes share in which a convolution or a product takes over the elementwise nodes after it. Their
// effects become part of its output stage, and the tensors between them never exist.
#pragma once

#include "ops/matrices/output_stage.h"
#include "runtime/effect.h"
#include "runtime/plan.h"

namespace opkiln {

// Returns false, and changes nothing, if it does not take the effect or that cannot follow what the stage
// has.
using AddEffect = bool (*)(Context& context, OutputStage& stage, const Effect& effect);

// For as long as `add` takes their effects.
void fuse_followers(Plan& plan, AddEffect add);

}  // namespace opkiln
