#pragma once

#include <string_view>

#include "server/usage/allowance.h"
#include "server/usage/usage.h"

namespace opkiln {

// A digest of the sources that usage depends on, which the build makes. Usage that was stored under another
// stamp is made again.
int analyzer_stamp();

inline constexpr uint64_t kMaxModelBytes = uint64_t{2} << 30;

// Whether a row with its nodes' attributes is worth keeping, as Pattern::kUnusual.
using IsUnusual = bool (*)(const UsageRow&);

// What an .onnx or .ort file says. Weights are not read, so `content` may be a mapping of a large file, and
// no other file is opened. Throws Error (kInvalid, kOverLimit), and what the allowance throws.
Usage model_usage(std::string_view content, IsUnusual is_unusual, Allowance allowance = {});

}  // namespace opkiln
