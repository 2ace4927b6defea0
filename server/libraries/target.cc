#include "server/libraries/target.h"

#include <filesystem>

#include "server/base/error.h"

namespace opkiln {
namespace {

Target gnu_target(const std::string& name, const std::string& architecture, std::vector<std::string> flags,
                  std::vector<std::string> link_flags = {}) {
#if defined(__x86_64__)
  const bool native = architecture == "x86_64";
#elif defined(__aarch64__)
  const bool native = architecture == "aarch64";
#else
  const bool native = false;
#endif
  const std::string prefix = native ? "" : architecture + "-linux-gnu-";
  const char* cross_package = architecture == "x86_64" ? "g++-x86-64-linux-gnu" : "g++-aarch64-linux-gnu";
  return {.name = name,
          .cxx = prefix + "g++",
          .cc = prefix + "gcc",
          .ar = prefix + "ar",
          .objcopy = prefix + "objcopy",
          .flags = std::move(flags),
          .link_flags = std::move(link_flags),
          .packages = native ? "g++" : cross_package};
}

// Optimising for size would make every memcpy a `rep movsb`, which is slow to start.
Target x86_target(const std::string& level) {
  return gnu_target(level, "x86_64", {"-march=" + level, "-mstringop-strategy=libcall"});
}

Target from_definition(const std::string& definition) {
  const size_t end = definition.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-");
  if (end == 0 || end >= definition.size() - 1 || definition[end] != '=') {
    throw Error(Error::Kind::kInvalid,
                "the target '" + definition +
                    "' is not NAME=TOOLCHAIN_FILE, with a name of a-z, 0-9, '.', '_' and '-'");
  }
  return {.name = definition.substr(0, end),
          .toolchain_file = std::filesystem::absolute(definition.substr(end + 1))};
}

}  // namespace

std::string without_drop_in(std::string_view target_name) {
  if (target_name.ends_with(kDropInSuffix)) target_name.remove_suffix(kDropInSuffix.size());
  return std::string(target_name);
}

const std::vector<Target>& built_in_targets() {
  static const std::vector<Target> targets = {
      x86_target("x86-64"),
      x86_target("x86-64-v3"),
      x86_target("x86-64-v4"),
      // The linker pads the file to whole pages, and its default of 64 KiB can double a small library.
      gnu_target("aarch64", "aarch64", {"-march=armv8-a"}, {"-Wl,-z,max-page-size=16384"}),
      {.name = "wasm32",
       .cxx = "em++",
       .cc = "emcc",
       .flags = {"-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-msign-ext"},
       .kind = Target::Kind::kWebAssembly,
       .packages = "emscripten"}};
  return targets;
}

std::vector<Target> all_targets(const std::vector<std::string>& definitions) {
  std::vector<Target> targets = built_in_targets();
  for (const std::string& definition : definitions) {
    const Target target = from_definition(definition);
    std::erase_if(targets, [&](const Target& other) {
      if (other.name != target.name) return false;
      if (other.toolchain_file.empty()) return true;
      throw Error(Error::Kind::kInvalid, "the target '" + target.name + "' is defined twice");
    });
    targets.push_back(target);
  }
  return targets;
}

const char* library_file(const Target& target) {
  return target.kind == Target::Kind::kWebAssembly ? "lib/opkiln.wasm" : "lib/libopkiln.so";
}

}  // namespace opkiln
