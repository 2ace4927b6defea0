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
  Variant variant;
  Target target;
  std::vector<std::string> toolchain;  // What each tool says of its version.
  std::string sources_digest;
  Files recipe;
};

// For any number of threads. It asks a toolchain for its identity again only when its files have changed.
class Planner {
 public:
  // The toolchains are tried in `scratch`.
  Planner(std::vector<Target> targets, Path scratch)
      : targets_(std::move(targets)), scratch_(std::move(scratch)) {}

  std::vector<std::string> target_names() const;
  // An empty name means the default. Throws Error (kNotFound), or kInvalid for a drop-in that cannot be.
  Variant variant(const std::string& name, Api api = Api::kOwn, const std::string& ort_version = "");

  // Throws Error (kPrecondition) if the target's tools are not installed, and then looks again next time.
  Toolchain toolchain(const std::string& name);

  // All that can be known of a variant's target, with or without its tools. One that is no longer defined has
  // only its name.
  Target known_of(const std::string& variant);

  // Throws Error (kPrecondition) if the target's tools are not installed.
  Plan plan(const Selection& selection, const Variant& variant);

 private:
  const Target& target(const std::string& name);
  std::string usable_targets();

  const std::vector<Target> targets_;
  const Path scratch_;
  std::mutex mutex_;
  std::map<std::string, Toolchain> toolchains_;
};

}  // namespace opkiln
