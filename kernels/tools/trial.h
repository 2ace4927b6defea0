#pragma once

#include "base/arena.h"
#include "include/opkiln.h"

namespace opkiln {

// Runs a model on made-up inputs, if it declares their shapes. Prints "ran", or "not run: " and why. Calls
// `fail` if it seems that no input would do.
void try_model(opkiln_session* session, Arena& arena);

}  // namespace opkiln
