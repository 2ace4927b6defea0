// Reading a library that was built, in any object format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/libraries/sources.h"

namespace opkiln {

// What to search for a library's records: the file itself, or for WebAssembly its initial memory.
std::string loaded_image(std::string_view library);

// A WebAssembly module without its names and other debug information.
std::string without_custom_sections(std::string_view module);
// What gives a module that ID, when it is appended.
std::string build_id_section(std::string_view id);

// The 16 bytes within a Mach-O file.
std::string_view uuid_of(std::string_view file);

// The bytes of a file that are in no section: its headers, and alignment. WebAssembly has none.
size_t padding_of(ObjectFormat format, std::string_view library);

// A function or a datum that the linker kept.
struct Piece {
  std::string name;  // It contains the mangled one.
  std::string source;
  int64_t bytes;
};

// From the map of GNU ld or lld, in which each object is `folder` + SOURCE + ".o".
std::vector<Piece> pieces_in_map(std::string_view linker_map, std::string_view folder);
// From a Mach-O library that has its symbols, and its objects by source.
std::vector<Piece> pieces_by_symbols(std::string_view library, const Files& objects);

// Whose a library's bytes are. Code that several use is divided between them, and kernels come before fast
// paths.
struct Owners {
  std::map<std::string, int64_t> kernels;              // By id.
  std::map<std::string, int64_t> fast_paths, runtime;  // By a title for people.
};

// Where an optimiser has since shrunk the library to `library_bytes`, the shares shrink too.
Owners attribute_bytes(const Selection& selection, const std::vector<Piece>& pieces, int64_t library_bytes);

}  // namespace opkiln
