#pragma once

#include <string>
#include <vector>

#include "support/files.h"

namespace opkiln::client {

struct ExternalFile {
  std::string location;  // As the model spells it.
  Path path;             // Without links.
};

// The files of a model's external weights that exist. A model may come from anyone's pull request, so this
// throws if it names a file that the library would not open, or a hidden one, such as .git/config.
std::vector<ExternalFile> external_files_of(const Path& model);

}  // namespace opkiln::client
