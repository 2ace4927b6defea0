#pragma once

#include "client/local_files.h"

namespace opkiln::client {

// What is sent for a file: the file itself, or the outline that stands for it.
struct Payload {
  // Throws for a file that no server would take.
  explicit Payload(const LocalFile& file);

  // Throws unless it is an outline or a config.
  void check_has_no_weights() const;

  Path path;
  std::string outline;  // Empty if the file goes as it is.
  std::string digest;
  uint64_t size = 0;
};

}  // namespace opkiln::client
