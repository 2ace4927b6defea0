// From what a team uploads or pins to its usage. All of these are safe to call from several threads.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/usage/analyze.h"  // IWYU pragma: export
#include "server/usage/schemas.h"  // IWYU pragma: export (known_operator_names)

namespace opkiln {

inline constexpr uint64_t kMaxConfigBytes = uint64_t{16} << 20;

// The usage of an .onnx, .ort or .config file, whose format is told from its content. Weights are not read,
// so `content` may be a mapping of a large file, and no other file is opened.
//
// Throws Error (kInvalid, kOverLimit) with a message that starts with `file_name`. The name is no part
// of the result; it words a refusal, and keeps text that is called .onnx or .ort from passing for a config.
Usage analyze(std::string_view file_name, std::string_view content, Allowance allowance = {});

// The usage of a pin: "[DOMAIN:]OP[:TYPE[,TYPE]...]", as in "Relu", "Cast:float,int8" or
// "com.microsoft:FusedConv". It covers every version that any ONNX Runtime runs. Where ONNX Runtime tracks
// several arguments, the types go to those in order; otherwise each is a type of the tracked argument or of
// input 0. Throws Error (kInvalid), naming the nearest known name.
Usage pin_usage(std::string_view text);

}  // namespace opkiln
