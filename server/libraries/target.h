#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/libraries/description.h"

namespace opkiln {

// The oldest Android that libraries run on, and the oldest NDK whose C++ library is new enough for them.
inline constexpr int kAndroidApiLevel = 21, kOldestNdk = 26;

// A trait that built-in targets state, so that the gate knows it without their tools.
inline constexpr const char* kPointersOf32Bits = "pointers_of_32_bits";

// A toolchain with its flags.
struct Target {
  struct Android {
    std::string abi;  // Such as "arm64-v8a". Empty for other systems.
    std::string ndk;  // Its folder, if the server has one.
    int ndk_version = 0;
  };

  std::string name;
  ObjectFormat format = ObjectFormat::kElf;
  Words cxx = {"g++"}, cc = {"gcc"}, ar = {"ar"}, objcopy = {"objcopy"};
  Words dsymutil;                               // Only for Mach-O.
  Words flags;                                  // For compiling and linking.
  Words link_flags;                             // For linking, after the objects.
  std::string packages;                         // What to install for its tools.
  std::string toolchain_file;                   // CMake's. If there is one, tools and flags come from it.
  std::set<std::string> traits;                 // The description's conditions that hold. `probe` finds them.
  std::map<std::string, std::string> runtimes;  // What it links in, with versions. `probe` finds these too.
  Android android;
  // A target with these is an Android archive of them all. The first stands for it where sizes are told.
  std::vector<Target> abis;
};

std::vector<Target> built_in_targets(const std::string& android_ndk = "");

// Those, and one for each "NAME=TOOLCHAIN_FILE", which may replace one. Throws Error (kInvalid).
std::vector<Target> all_targets(const Words& definitions, const std::string& android_ndk);

}  // namespace opkiln
