#pragma once

#include "runtime/plan.h"

namespace opkiln {

// A plan as text for people: a line for each task, and the size of the workspace.
const char* explain(const Plan& plan, Arena& arena);

}  // namespace opkiln
