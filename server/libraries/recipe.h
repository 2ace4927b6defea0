// From a selection to the files that build its library.
#pragma once

#include <string>

#include "server/libraries/sources.h"
#include "server/libraries/target.h"
#include "server/libraries/variant.h"

namespace opkiln {

// The files of a build folder, build.ninja among them. They expect `kernel_sources()` in "../../sources" and
// run each compile through ccache. `ninja` then leaves the bundle's files in "out", their symbols in
// kSymbolsFolder, and the rest in `work_folder`.
Files recipe(const Selection& selection, const Target& target, const Variant& variant);
// One more that they need. It comes apart, since the key is a digest of the others.
Files key_file(const std::string& key);

inline constexpr const char* kSymbolsFolder = "symbols";
// In hexadecimal, of the library whose symbols have that path. Mach-O has its linker's UUID instead.
std::string build_id(const std::string& key, const std::string& symbols);

// The shared libraries of the C API, by their paths in a bundle: one, or one for each of the target's `abis`.
Words library_files(const Target& target);

// Within a build folder, with a final '/'. It holds "SOURCE.o" for each source, and kMapFile.
std::string work_folder(const Target& target);
// The linker's map. Zig makes none, so for Mach-O it is the library with its symbols.
inline constexpr const char* kMapFile = "libopkiln.map";

// A CMake project and Swift package that builds the same library with any toolchain. The target is ignored.
Files source_project(const Selection& selection, const Variant& variant);

}  // namespace opkiln
