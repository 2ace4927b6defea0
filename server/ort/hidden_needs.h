// What a kernel of ONNX Runtime needs under another name than its own, which its tools do not know.
#pragma once

#include <optional>
#include <vector>

#include "server/ort/runtime.h"

namespace opkiln::ort {

// The registration that holds the row's kernel, where that is named after another type or operator.
std::optional<UsageRow> hosting_row(const UsageRow& row);

// The operator whose list of types also limits the row's kernel, with each type that the row needs of it.
// It matters only where a config limits that operator; the operator itself is not needed.
std::vector<UsageRow> lending_rows(const Runtime& runtime, const UsageRow& row);

}  // namespace opkiln::ort
