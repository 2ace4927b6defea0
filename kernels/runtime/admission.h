// Whether this library holds what a node needs, judged by the kernels' records.
#pragma once

#include "runtime/program.h"

namespace opkiln {

[[noreturn]] void fail_at(const model::Node& node, const char* cause);

// Stands in where a library lacks Cast, as one to the type that its input has needs no kernel.
Kernel idle_cast_kernel();

// Calls `fail`, naming the node, on its verdict, or if its operator, its version, a feature or a type that
// the file shows is left out. Nodes come in order, as each foresees the types of its outputs.
void admit(const model::Node& node, const Kernel& kernel, Environment& environment);

// Calls `fail` if the types of a node's type arguments are left out. Those not yet known are kUndefined.
void admit_types(const model::Node& node, const KernelRecord& record,
                 FunctionRef<ElementType(model::ValueId)> type_of);

}  // namespace opkiln
