#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <string>

#include "opkiln/v1/builds.pb.h"
#include "server/build/plan.h"
#include "support/files.h"

namespace opkiln {

struct Compiled {
  bool succeeded = false;
  std::string log;
  v1::Library library;
  Files files;
};

// Carries out plans with Ninja and ccache, any number at once.
class Workshop {
 public:
  using Progress = std::function<void(unsigned steps_done, unsigned steps)>;

  // `folder` is the workshop's own, and starts empty. `jobs` is the number of compiles at once in each build.
  Workshop(Path folder, Path compiler_cache, unsigned jobs)
      : folder_(std::move(folder)), compiler_cache_(std::move(compiler_cache)), jobs_(jobs) {}

  // It succeeds only if the library itself says that it holds the plan's selection.
  Compiled compile(const Plan& plan, const Progress& progress, const std::stop_token& stop);

 private:
  void stage_sources();

  const Path folder_, compiler_cache_;
  const unsigned jobs_;
  std::mutex staging_;
  bool staged_ = false;
};

}  // namespace opkiln
