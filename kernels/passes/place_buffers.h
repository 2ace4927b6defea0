#pragma once

#include "runtime/plan.h"

namespace opkiln {

// Gives each buffer a place in the workspace from its first task to its last, and has each run take memory
// for the results. Every library has this pass.
void place_buffers(Plan& plan);

}  // namespace opkiln
