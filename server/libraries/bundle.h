#pragma once

#include <string>

#include "server/libraries/queue.h"

namespace opkiln {

struct Bundle {
  v1::Manifest manifest;
  std::string archive;
  std::string digest;  // Of the archive.
};

// Adds the CMake and pkg-config files, and `manifest` completed with the library and each file's digest.
// Equal arguments give equal bytes.
Bundle compose_bundle(Built built, v1::Manifest manifest);

}  // namespace opkiln
