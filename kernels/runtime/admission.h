// Whether this library holds what a node needs, judged by the kernels' records.
#pragma once

#include "runtime/registry.h"

namespace opkiln {

[[noreturn]] void fail_at(const model::Node& node, const char* cause);

// The node's kernel. Calls `fail`, naming the node, if its operator, version or a feature is left out.
const Kernel& admit(const model::Node& node);

// Calls `fail` if the types of a node's type arguments are left out. Those not yet known are kUndefined.
void admit_types(const KernelRecord& record, const Combination& types);

}  // namespace opkiln
