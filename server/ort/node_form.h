// What a schema asks of a node besides types: ONNX Runtime refuses a whole .onnx file for one that differs.
#pragma once

#include <optional>
#include <string>

#include "server/ort/runtime.h"

namespace opkiln::ort {

// Why that version refuses the nodes of a row with attributes, as in "it lacks the attribute 'to'".
std::optional<std::string> fault_of_form(const Runtime& runtime, const UsageRow& row);

// Whether any version does.
bool is_unusual(const UsageRow& row);

}  // namespace opkiln::ort
