// What exactly is to be built, and the key under which equal requests meet.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "server/libraries/recipe.h"
#include "server/libraries/toolchain.h"

namespace opkiln {

struct Plan {
  std::string key;
  Selection selection;
  Target target;
  std::vector<std::string> toolchain;  // What each tool says of its version.
  std::string sources_digest;
  Files recipe;
};

// For any number of threads. It asks each toolchain for its identity, and hashes the sources, only once.
class Planner {
 public:
  explicit Planner(std::vector<Target> targets);

  std::vector<std::string> target_names() const;
  // An empty name means the default. Throws Error (kNotFound), or kInvalid for a drop-in that cannot be.
  const Target& target(const std::string& name, bool drop_in = false);

  // Throws Error (kPrecondition) if the target's tools are not installed, and then looks again next time.
  Toolchain toolchain(const std::string& name);

  // Throws Error (kPrecondition) if the target's tools are not installed.
  Plan plan(const Selection& selection, const Target& target);

 private:
  std::string usable_targets();

  const std::vector<Target> targets_;
  std::map<std::string, Target> by_name_;  // With the drop-in's twins.
  std::mutex mutex_;
  std::map<std::string, Toolchain> toolchains_;
};

}  // namespace opkiln
