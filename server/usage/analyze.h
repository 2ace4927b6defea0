#pragma once

#include <string_view>

#include "server/usage/usage.h"

namespace opkiln {

// Raise it whenever the same file gives different usage, so that stored usage is made again.
inline constexpr int kAnalyzerVersion = 2;

inline constexpr uint64_t kMaxModelBytes = uint64_t{2} << 30;

// What an .onnx or .ort file says. Weights are not read, so `content` may be a mapping of a large file, and
// no other file is opened. Throws Error (kInvalid, kOverLimit).
Usage model_usage(std::string_view content);

}  // namespace opkiln
