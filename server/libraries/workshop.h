#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <string>

#include "opkiln/v1/builds.pb.h"
#include "server/base/limits.h"
#include "server/libraries/plan.h"
#include "support/files.h"

namespace opkiln {

struct Compiled {
  bool succeeded = false;
  std::string log;
  v1::Library library;
  Files files, symbols;
};

// Help from other machines. Empty means none.
struct Remotes {
  std::string distcc_hosts;  // As DISTCC_HOSTS.
  std::string cache;         // As ccache's remote_storage.
};

// Carries out plans with Ninja and ccache, any number at once.
class Workshop {
 public:
  using Progress = std::function<void(unsigned steps_done, unsigned steps)>;

  // `folder` is the workshop's own, and starts empty. `jobs` is the number of compiles at once in each build.
  Workshop(Path folder, Path compiler_cache, unsigned jobs, Limits limits = {}, Remotes remotes = {})
      : folder_(std::move(folder)),
        compiler_cache_(std::move(compiler_cache)),
        jobs_(jobs),
        limits_(limits),
        remotes_(std::move(remotes)) {}

  // It succeeds only if the library itself says that it holds the plan's selection.
  Compiled compile(const Plan& plan, const Progress& progress, const std::stop_token& stop);

  // What the tools of a build in that folder need, without the help of other machines.
  std::vector<std::string> local_environment(const Path& build) const;

 private:
  void stage_sources();
  std::vector<std::string> environment(const Path& build) const;

  const Path folder_, compiler_cache_;
  const unsigned jobs_;
  const Limits limits_;
  const Remotes remotes_;
  std::mutex staging_;
  bool staged_ = false;
};

}  // namespace opkiln
