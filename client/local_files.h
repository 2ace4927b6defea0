#pragma once

#include <string>
#include <vector>

#include "support/files.h"

namespace opkiln::client {

struct LocalFile {
  Path path;
  std::string name;  // As a member.
};

// A file stands for itself, under its file name. A folder stands for the .onnx, .ort and .config files below
// it that are not hidden, under their paths from there. Throws for a missing path or a folder without any.
std::vector<LocalFile> gather_files(const std::vector<std::string>& paths);

}  // namespace opkiln::client
