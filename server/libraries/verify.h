// Trying a product's models on its library, each in a child process with limits.
#pragma once

#include <span>

#include "opkiln/v1/builds.pb.h"
#include "server/access/caller.h"
#include "server/libraries/queue.h"
#include "storage/products.h"
#include "storage/store.h"

namespace opkiln {

bool is_native(const std::string& target);
bool can_run_here(const std::string& target);  // Natively, or in Node.

// Why the server cannot load a model. Empty if it can.
std::string lack_of_weights(const storage::MemberRecord& member, const Usage& usage);

// Takes each model as far as it can, and records that in the manifest. `built` may be the twin of the
// manifest's library. The two lists are in one order. Throws Error (kPrecondition) if a model fails.
void verify_models(const Caller& caller, const Built& built, storage::Store& store,
                   std::span<const storage::MemberRecord> members, std::span<const MemberUsage> usage,
                   v1::Manifest& manifest);

}  // namespace opkiln
