// What a list of globally allowed types does to ONNX Runtime's kernels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/ort/export.h"

namespace opkiln::ort {

// Whether the row's registration has a name that no such list matches, so that it is dropped.
bool lost_under(TypeSet allowed, const UsageRow& row);

// The known types that the row's kernel needs the list to hold.
TypeSet needed_from_list(const Runtime& runtime, const UsageRow& row);

// Throws Error if the stock parser would not take the list (kInvalid) or it would break a member
// (kPrecondition). What might break, depending on an unknown type or an optimiser, gives a warning.
void check_global_types(TypeSet allowed, std::span<const MemberUsage> members, const ExportOptions& options,
                        std::vector<std::string>& warnings);

}  // namespace opkiln::ort
