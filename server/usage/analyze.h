// From what a team uploads or pins to its usage. All of these are safe to call from several threads.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/usage/usage.h"

namespace opkiln {

// Raise it whenever the same file gives different usage, so that stored usage is made again.
inline constexpr int kAnalyzerVersion = 1;

inline constexpr uint64_t kMaxModelBytes = uint64_t{2} << 30;
inline constexpr uint64_t kMaxConfigBytes = uint64_t{16} << 20;

// The usage of an .onnx, .ort or .config file, whose format is told from its content. Weights are not read,
// so `content` may be a mapping of a large file, and no other file is opened.
//
// Throws Error (kInvalid, kOverLimit) with a message that starts with `file_name`. The name only words that
// message and decides whether an empty file is an empty config; it is no part of the result.
Usage analyze(std::string_view file_name, std::string_view content);

// The usage of a pin: "[DOMAIN:]OP[:TYPE[,TYPE]...]", as in "Relu", "Cast:float,int8" or
// "com.microsoft:FusedConv". It covers every version of the operator. Types go to the arguments in order:
// those that ONNX Runtime tracks, or else input 0. Throws Error (kInvalid), naming the nearest known name.
Usage pin_usage(std::string_view text);

// Every operator of ai.onnx, ai.onnx.ml and ONNX Runtime's own domains, without domain, sorted and unique.
const std::vector<std::string>& known_operator_names();

// The candidate that `name` is most likely a slip for; empty if none is close.
std::string nearest_name(std::string_view name, std::span<const std::string> candidates);

}  // namespace opkiln
