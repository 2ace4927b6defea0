// The families of CPUs for which ONNX Runtime has kernels and optimisers of their own.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_set.h"

namespace opkiln::ort {

enum class Architecture : uint8_t { kX86, kArm };

using Architectures = EnumSet<Architecture>;

inline constexpr Architectures kAllArchitectures = Architectures(Architecture::kX86) | Architecture::kArm;

// "x86-64" or "aarch64".
std::string_view name_of(Architecture architecture);
std::vector<std::string> names_of(Architectures architectures);

// From those names, their usual synonyms, or "all"; an item may hold several, with commas between them. No
// name at all means all. Throws Error (kInvalid), listing the known ones.
Architectures parse_architectures(std::span<const std::string> names);

}  // namespace opkiln::ort
