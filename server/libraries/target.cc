#include "server/libraries/target.h"

#include <algorithm>
#include <filesystem>

#include "server/base/error.h"

namespace opkiln {
namespace {

#if defined(__x86_64__)
constexpr std::string_view kHostTriple = "x86_64-linux-gnu";
#elif defined(__aarch64__)
constexpr std::string_view kHostTriple = "aarch64-linux-gnu";
#else
constexpr std::string_view kHostTriple;
#endif

Target gnu_target(const std::string& name, const std::string& triple, Words flags, Words link_flags = {}) {
  const std::string prefix = triple == kHostTriple ? "" : triple + "-";
  std::string package = triple == kHostTriple ? "g++" : "g++-" + triple;
  std::replace(package.begin(), package.end(), '_', '-');
  return {.name = name,
          .cxx = {prefix + "g++"},
          .cc = {prefix + "gcc"},
          .ar = {prefix + "ar"},
          .objcopy = {prefix + "objcopy"},
          .flags = std::move(flags),
          .link_flags = std::move(link_flags),
          .packages = package};
}

Target x86_target(const std::string& level) {
  return gnu_target(level, "x86_64-linux-gnu", {"-march=" + level});
}

Target with_32_bits(Target target) {
  target.traits.insert(kPointersOf32Bits);
  return target;
}

Target wasm_target(std::string name, Words flags, std::string packages) {
  flags.insert(flags.begin(), {"-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-msign-ext"});
  return {.name = std::move(name),
          .format = ObjectFormat::kWasm,
          .cxx = {"em++"},
          .cc = {"emcc"},
          .flags = std::move(flags),
          .packages = std::move(packages),
          .traits = {kPointersOf32Bits}};
}

Target windows_target(const std::string& name, const std::string& level) {
  Target target = gnu_target(name, "x86_64-w64-mingw32", {"-march=" + level});
  target.format = ObjectFormat::kPe;
  target.packages = "g++-mingw-w64-x86-64-win32";
  return target;
}

// Zig would otherwise add debug information and its own checks.
Target macos_target(const std::string& name, const std::string& architecture, const std::string& cpu) {
  return {.name = name,
          .format = ObjectFormat::kMachO,
          .cxx = {"zig", "c++"},
          .cc = {"zig", "cc"},
          .ar = {"zig", "ar"},
          .objcopy = {"llvm-objcopy"},
          .dsymutil = {"dsymutil"},
          .flags = {"-target", architecture + "-macos.11.0", "-mcpu=" + cpu, "-g0", "-Os",
                    "-fno-sanitize=undefined"},
          .packages = "llvm, and Zig 0.15 or later from ziglang.org or conda-forge"};
}

Target android_target(const std::string& name, const std::string& ndk, const std::string& abi,
                      const std::string& triple, Words flags) {
  const std::string tools = ndk + "/toolchains/llvm/prebuilt/linux-x86_64/bin/";
  flags.insert(flags.begin(), "--target=" + triple + std::to_string(kAndroidApiLevel));
  return {.name = name,
          .cxx = {tools + "clang++"},
          .cc = {tools + "clang"},
          .ar = {tools + "llvm-ar"},
          .objcopy = {tools + "llvm-objcopy"},
          .flags = std::move(flags),
          .packages = "the Android NDK for Linux, r" + std::to_string(kOldestNdk) +
                      " or later, and name its folder with --android-ndk",
          .android = {abi, ndk}};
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

std::vector<Target> built_in_targets(const std::string& android_ndk) {
  const std::string ndk = android_ndk.empty() ? "" : std::filesystem::absolute(android_ndk);
  const Target android = {
      .name = "android",
      .packages = "default-jdk-headless",
      .abis = {android_target("android-arm64", ndk, "arm64-v8a", "aarch64-linux-android", {}),
               with_32_bits(android_target("android-armv7", ndk, "armeabi-v7a", "armv7a-linux-androideabi",
                                           {"-mfpu=neon", "-mthumb"})),
               android_target("android-x86-64", ndk, "x86_64", "x86_64-linux-android", {"-march=x86-64-v2"}),
               with_32_bits(android_target("android-x86", ndk, "x86", "i686-linux-android",
                                           {"-mssse3", "-mfpmath=sse"}))}};
  return {x86_target("x86-64"), x86_target("x86-64-v3"), x86_target("x86-64-v4"),
          // The linker pads the file to whole pages, and its default of 64 KiB can double a small library.
          gnu_target("aarch64", "aarch64-linux-gnu", {"-march=armv8-a"}, {"-Wl,-z,max-page-size=16384"}),
          with_32_bits(gnu_target("armv7", "arm-linux-gnueabihf", {"-march=armv7-a", "-mfpu=neon", "-mthumb"},
                                  {"-static-libgcc", "-Wl,-z,max-page-size=4096"})),
          android, android.abis[0], android.abis[1], android.abis[2], android.abis[3],
          macos_target("macos-arm64", "aarch64", "apple_m1"),
          macos_target("macos-x86-64", "x86_64", "x86_64_v2"), windows_target("windows-x86-64", "x86-64-v2"),
          windows_target("windows-x86-64-v3", "x86-64-v3"), wasm_target("wasm32", {}, "emscripten"),
          wasm_target("wasm32-relaxed", {"-mrelaxed-simd"}, "emscripten 3.1.58 or later")};
}

std::vector<Target> all_targets(const Words& definitions, const std::string& android_ndk) {
  std::vector<Target> targets = built_in_targets(android_ndk);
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

}  // namespace opkiln
