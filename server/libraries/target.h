#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opkiln {

// A toolchain with its flags.
struct Target {
  enum class Kind { kElf, kWebAssembly };

  std::string name;
  std::string cxx = "g++", cc = "gcc", ar = "ar", objcopy = "objcopy";
  std::vector<std::string> flags;       // For compiling and linking.
  std::vector<std::string> link_flags;  // For linking, after the objects.
  Kind kind = Kind::kElf;
  std::string packages;        // Debian's, with its tools.
  std::string toolchain_file;  // CMake's. If there is one, tools and flags come from it.
};

// Each ELF target has a twin whose name ends in this, and whose bundles also hold libonnxruntime.so. Being
// a target, it can be released, and resumed after a restart, like any other.
inline constexpr std::string_view kDropInSuffix = "+onnxruntime";

std::string without_drop_in(std::string_view target_name);

const std::vector<Target>& built_in_targets();

// Those, and one for each "NAME=TOOLCHAIN_FILE", which may replace one. Throws Error (kInvalid).
std::vector<Target> all_targets(const std::vector<std::string>& definitions);

// Its path in a bundle.
const char* library_file(const Target& target);

}  // namespace opkiln
