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

// The kinds of CPU whose kernels differ. On Arm, float16 kernels are registered only if the CPU has that
// arithmetic, as all have since the Cortex-A55 and A75.
enum class Cpu : uint8_t { kX86, kArm, kArmWithFloat16 };

using Cpus = EnumSet<Cpu>;

constexpr Cpus cpus_of(Architectures architectures) {
  return (architectures.contains(Architecture::kX86) ? Cpus(Cpu::kX86) : Cpus()) |
         (architectures.contains(Architecture::kArm) ? Cpus(Cpu::kArm) | Cpu::kArmWithFloat16 : Cpus());
}

inline constexpr Cpus kAllCpus = cpus_of(kAllArchitectures);

// "x86-64" or "aarch64".
std::string_view name_of(Architecture architecture);
std::vector<std::string> names_of(Architectures architectures);

// From those names, their usual synonyms, or "all"; an item may hold several, with commas between them. No
// name at all means all. Throws Error (kInvalid), listing the known ones.
Architectures parse_architectures(std::span<const std::string> names);

}  // namespace opkiln::ort
