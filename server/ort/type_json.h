// The JSON that follows an operator's name in a config.
#pragma once

#include <string>
#include <string_view>

#include "server/ort/type_limit.h"

namespace opkiln::ort {

struct TypeEntry {
  TypeLimit limit = TypeLimit::unlimited();
  bool has_untracked = false;  // It also limits what ONNX Runtime does not track, which is dropped.
};

// `tracking` is null for an untracked operator. Throws Error (kInvalid).
TypeEntry read_type_json(std::string_view json, const Tracking* tracking);

// As the stock writer spells it; empty if nothing is limited.
std::string write_type_json(const TypeLimit& limit, const Tracking& tracking);

}  // namespace opkiln::ort
