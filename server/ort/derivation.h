// What one version of ONNX Runtime runs for a model besides its nodes as they are written.
//
// All that is derived follows from one row at a time. So the distinct rows of many members give the same as
// the members do, and an export's time does not grow with their number.
#pragma once

#include <span>
#include <vector>

#include "server/ort/runtime.h"
#include "server/usage/usage.h"

namespace opkiln::ort {

// Where it can run a row of nodes: by a kernel, or in an .onnx file also by its function's body or in float
// between casts.
Cpus cpus_that_run(const Runtime& runtime, MemberFormat format, const UsageRow& row);

// What follows from one row on any CPU of the architectures. These rows stand for no nodes of their own.
std::vector<UsageRow> derived_from(const Runtime& runtime, Architectures architectures, MemberFormat format,
                                   const UsageRow& row);

// The usage with derived rows, each with its source's node names, in place of its patterns. Those that would
// widen no config are left out.
Usage as_run_by(const Runtime& runtime, Architectures architectures, Usage usage);

struct NeededRow {
  UsageRow row;
  Architectures only_on;  // Empty if all that were asked about need it.
};

// The rows of as_run_by, for people.
std::vector<NeededRow> needed_rows(const Runtime& runtime, Architectures architectures, const Usage& usage);

}  // namespace opkiln::ort
