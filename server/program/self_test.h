#pragma once

#include <atomic>
#include <thread>

#include "server/libraries/workshop.h"

namespace opkiln {

// Finds out in the background, and again every few minutes, whether this machine can build. It probes the
// host's tools as a build does, and compiles and links one line in a build's environment: too little to slow
// one.
class SelfTest {
 public:
  SelfTest(const Path& scratch, const Workshop& workshop, bool needs_distcc);

  // Empty while its last test has passed.
  const char* obstacle() const { return obstacle_; }

 private:
  std::atomic<const char*> obstacle_ = "testing the toolchain";
  std::jthread thread_;
};

}  // namespace opkiln
