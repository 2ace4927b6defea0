#pragma once

#include "server/base/abandoned.h"
#include "server/libraries/queue.h"

namespace opkiln {

// Loads each model that the manifest lists on the library, in a child process with limits, and records which
// in the manifest; or records that this host cannot run the target. Throws Error (kPrecondition) if one
// fails.
void verify_models(const Built& built, storage::Store& store, v1::Manifest& manifest,
                   const Abandoned& abandoned);

}  // namespace opkiln
