#pragma once

#include "runtime/plan.h"

namespace opkiln {

// Turns each description into steps. That packs its weights in the form that the earlier passes have chosen,
// and lets the originals go, one task after the other. Every library has this pass.
void lower(Plan& plan);

}  // namespace opkiln
