#pragma once

#include <atomic>
#include <thread>

#include "support/files.h"

namespace opkiln {

// Finds out in the background whether this machine can build, and tries again until it can. It starts Ninja
// and ccache, and compiles and links one line with the host's tools: too little to slow a build, and nothing
// that the compiler cache keeps.
class SelfTest {
 public:
  SelfTest(const Path& scratch, bool needs_distcc);

  // Empty once it has passed.
  const char* obstacle() const { return obstacle_; }

 private:
  std::atomic<const char*> obstacle_ = "testing the toolchain";
  std::jthread thread_;
};

}  // namespace opkiln
