#pragma once

#include "server/fleet/quotas.h"
#include "storage/collection.h"

namespace opkiln {

// What the operator lets the fleet keep and take.
struct Policy {
  storage::Retention retention;
  Quotas quotas;
  uint64_t analysis_bytes = 750'000'000;  // Of memory, for all analyses at once.
  bool refuses_weights = false;
  bool builds_only_on_request = false;
};

}  // namespace opkiln
