// From a selection to the files with which Ninja builds its library.
#pragma once

#include <map>
#include <string>

#include "server/libraries/selection.h"
#include "server/libraries/target.h"

namespace opkiln {

// Relative path -> content.
using Files = std::map<std::string, std::string>;

// All that compiles read besides the toolchain's own headers: kernels/ and the third-party headers.
const Files& kernel_sources();

// The files of a build folder, build.ninja among them. They expect `kernel_sources()` in "../../sources"
// and run each compile through ccache. `ninja` then leaves the bundle's files in "out", and beside it the
// linker's map, "libopkiln.map".
Files recipe(const Selection& selection, const Target& target);

// A CMake project that builds the same library with any toolchain, and libonnxruntime if `drop_in`.
Files source_project(const Selection& selection, bool drop_in);

// What to search for a library's records: the file itself, or for WebAssembly its initial memory.
std::string loaded_image(std::string_view library);

// The bytes of each kernel in a library, by id, from the linker's map. Code that several kernels use is
// divided between them; what is left over is the runtime's. Where an optimiser has since shrunk the
// library to `library_bytes`, the shares shrink too.
std::map<std::string, int64_t> attribute_bytes(const Selection& selection, std::string_view linker_map,
                                               int64_t library_bytes);

}  // namespace opkiln
