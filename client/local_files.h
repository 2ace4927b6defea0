#pragma once

#include <string>
#include <vector>

#include "support/files.h"

namespace opkiln::client {

struct LocalFile {
  Path path;
  std::string name;         // As a member.
  bool no_weights = false;  // Send only the outline of a model.
};

// A file stands for itself, under its file name. A folder stands for the .onnx, .ort and .config files below
// it that are not hidden, under their paths from there. The weights of a model among them are no
// member. Throws for a missing path or a folder without any.
std::vector<LocalFile> gather_files(const std::vector<std::string>& paths, bool no_weights = false);

}  // namespace opkiln::client
