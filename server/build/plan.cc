#include "server/build/plan.h"

#include "server/build/process.h"
#include "server/common.h"
#include "support/sha256.h"

namespace opkiln {
namespace {

// Raise it when equal fields would no longer give an equal build.
constexpr std::string_view kKeyVersion = "1";
constexpr std::string_view kDefaultTarget = "x86-64-v3";

// Tags and lengths keep any two different lists of fields from reading alike.
void add_field(Sha256& hash, std::string_view tag, std::string_view value) {
  hash.update(fmt::format("{}:{}:", tag, value.size()));
  hash.update(value);
}

std::string digest_of(const Files& files) {
  Sha256 hash;
  for (const auto& [path, content] : files) {
    add_field(hash, "path", path);
    add_field(hash, "content", content);
  }
  return hash.finish();
}

std::string first_line_from(const std::string& tool, const std::string& flag, const Target& target) {
  const Outcome outcome = run({.words = {tool, flag}, .time_limit = std::chrono::minutes(1)});
  if (!outcome.failure.empty()) {
    refuse(Error::Kind::kPrecondition, "target {} needs {} on the server, but it {}", target.name, tool,
           outcome.failure);
  }
  return outcome.output.substr(0, outcome.output.find('\n'));
}

}  // namespace

std::vector<std::string> Planner::target_names() const {
  std::vector<std::string> names;
  names.reserve(targets_.size());
  for (const Target& target : targets_) names.push_back(target.name);
  return names;
}

const Target& Planner::target(const std::string& name) const {
  for (const Target& target : targets_) {
    if (target.name == (name.empty() ? kDefaultTarget : name)) return target;
  }
  refuse_unknown("target", name, target_names());
}

std::vector<std::string> Planner::toolchain_of(const Target& target) {
  const std::lock_guard lock(mutex_);
  if (const auto known = toolchains_.find(target.name); known != toolchains_.end()) return known->second;
  const std::string linker = first_line_from(target.cc, "-print-prog-name=ld", target);
  std::vector<std::string> versions;
  for (const std::string& tool : {target.cxx, target.cc, linker, target.ar, target.objcopy}) {
    versions.push_back(first_line_from(tool, "--version", target));
  }
  versions.push_back(first_line_from(target.cxx, "-dumpmachine", target));
  return toolchains_[target.name] = versions;
}

Plan Planner::plan(const Selection& selection, const Target& target) {
  static const std::string sources_digest = digest_of(kernel_sources());
  Plan plan{"", selection, target, toolchain_of(target), sources_digest, recipe(selection, target)};

  Sha256 key;
  add_field(key, "version", kKeyVersion);
  add_field(key, "selection", serialize(selection));
  add_field(key, "target", target.name);
  add_field(key, "sources", sources_digest);
  add_field(key, "recipe", digest_of(plan.recipe));
  for (const std::string& tool : plan.toolchain) add_field(key, "tool", tool);
  for (const std::string& flag : target.flags) add_field(key, "flag", flag);
  plan.key = key.finish();
  return plan;
}

}  // namespace opkiln
