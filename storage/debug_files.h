// The files with a library's symbols. Each is a blob, and stays as long as a build or a release has it.
#pragma once

#include "storage/database.h"

namespace opkiln::storage {

struct DebugFileRecord {
  std::string build_id;  // Empty for one that only accompanies another.
  std::string digest;
  int64_t size = 0;
};

using DebugFiles = std::vector<DebugFileRecord>;

// They go when the build is removed or replaced.
void add_debug_files_of_build(Database& db, const std::string& key, const DebugFiles& files);
void add_debug_files_of_release(Database& db, Id release, const DebugFiles& files);

// Its digest, a release's before a build's. With `products`, only that of one of their releases or of a
// library that one was last delivered.
std::optional<std::string> find_debug_file(Database& db, const std::string& build_id, const Lines& products);

}  // namespace opkiln::storage
