// Tar archives of plain files. They are not compressed: a bundle is small, and composed for each download.
#pragma once

#include <ctime>
#include <map>
#include <string>
#include <string_view>

#include "support/files.h"

namespace opkiln {

// Relative path -> content.
using Files = std::map<std::string, std::string>;

// Each file gets `time`. Equal arguments give equal bytes.
std::string pack(const Files& files, std::time_t time = 0);

// The same as a compressed zip file, without times.
std::string zip(const Files& files);

// Throws std::runtime_error for a damaged archive, or an entry that is not a plain file inside its folder.
Files unpack(std::string_view bytes);

// Writes the files below `folder`, in place of any of the same name. Those in "bin/" are executable.
void write_files(const Files& files, const Path& folder);

}  // namespace opkiln
