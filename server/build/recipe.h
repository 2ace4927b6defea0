// From a selection to the files with which Ninja builds its library.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/build/selection.h"

namespace opkiln {

// A toolchain with its flags.
struct Target {
  std::string name;
  std::string cxx = "g++", cc = "gcc", ar = "ar", objcopy = "objcopy";
  std::vector<std::string> flags;
};

const std::vector<Target>& built_in_targets();

// Relative path -> content.
using Files = std::map<std::string, std::string>;

// All that compiles read besides the toolchain's own headers: kernels/ and the third-party headers.
const Files& kernel_sources();

// The files of a build folder, build.ninja among them. They expect `kernel_sources()` in "../../sources"
// and run each compile through ccache. `ninja` then leaves, in "out":
//   lib/libopkiln.so  lib/libopkiln.a  bin/opkiln-run  include/opkiln.h  include/opkiln_selection.h
// and beside "out" the linker's map, "libopkiln.map". `ninja shared` makes only the .so and the map.
Files recipe(const Selection& selection, const Target& target);

// The bytes of each kernel in a library, by id, from the linker's map. Code that several kernels use is
// divided between them; what is left over is the runtime's.
std::map<std::string, int64_t> attribute_bytes(const Selection& selection, std::string_view linker_map);

}  // namespace opkiln
