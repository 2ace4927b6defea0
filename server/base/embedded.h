// Text files that the assembler copies into the server. CMake's `embed` writes the lists.
#pragma once

#include <cstring>
#include <map>
#include <string>

// Paths and contents in turn, each ending in a NUL; an empty path ends the list.
#define OPKILN_EMBED(path, file) ".asciz \"" path "\"\n.incbin \"" file "\"\n.byte 0\n"

namespace opkiln {

inline std::map<std::string, std::string> unpack_embedded(const char* list) {
  std::map<std::string, std::string> files;
  for (const char* path = list; *path != '\0';) {
    const char* content = path + std::strlen(path) + 1;
    const size_t size = files.emplace(path, content).first->second.size();
    path = content + size + 1;
  }
  return files;
}

}  // namespace opkiln
