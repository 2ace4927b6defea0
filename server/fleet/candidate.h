#pragma once

#include "server/usage/usage.h"
#include "storage/products.h"

namespace opkiln {

// A file that the gate is asked about, as the member that it would be.
struct Candidate {
  storage::MemberRecord record;
  MemberUsage member;
};

}  // namespace opkiln
