#include "server/libraries/plan.h"

#include <algorithm>
#include <regex>

#include "server/base/refusal.h"
#include "support/sha256.h"
#include "support/text.h"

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

}  // namespace

std::vector<std::string> Planner::target_names() const {
  std::vector<std::string> names;
  names.reserve(targets_.size());
  for (const Target& target : targets_) names.push_back(target.name);
  return names;
}

std::string Planner::usable_targets() {
  std::vector<std::string> usable;
  for (const Target& target : targets_) {
    try {
      usable.push_back(toolchain(target.name).target.name);
    } catch (const Error&) {
      continue;
    }
  }
  return "Usable targets: " + (usable.empty() ? "none" : join(usable, ", "));
}

const Target& Planner::target(const std::string& name) {
  for (const Target& target : targets_) {
    if (target.name == name) return target;
  }
  refuse(Error::Kind::kNotFound, "unknown target '{}'. {}", printable(name), usable_targets());
}

Variant Planner::variant(const std::string& name, Api api, const std::string& ort_version) {
  Variant variant = Variant::named(name.empty() ? kDefaultTarget : name);
  if (api != Api::kOwn) variant.api = api;
  if (!ort_version.empty()) variant.ort_version = ort_version;
  const Target& found = target(variant.target);
  if (!variant.ort_version.empty()) {
    if (variant.api != Api::kOnnxRuntime)
      refuse(Error::Kind::kInvalid, "only a drop-in has a version of ONNX Runtime");
    if (!std::regex_match(variant.ort_version, std::regex(R"(1\.[1-9]\d?\.\d{1,2})")))
      refuse(Error::Kind::kInvalid,
             "'{}' is no release of ONNX Runtime; give all three numbers, as in 1.17.3",
             excerpt(variant.ort_version));
  }
  if (variant.api == Api::kOnnxRuntime && !found.abis.empty()) {
    refuse(Error::Kind::kInvalid, "target {} has no libonnxruntime.so; ask for one CPU, such as {}",
           found.name, found.abis.front().name);
  }
  if (!variant.ort_version.empty() && found.format == ObjectFormat::kWasm)
    refuse(Error::Kind::kInvalid, "the drop-in for {} serves every version of onnxruntime-web", found.name);
  return variant;
}

Toolchain Planner::toolchain(const std::string& name) {
  std::unique_lock lock(mutex_);
  if (const auto known = toolchains_.find(name);
      known != toolchains_.end() && known->second.stamp == stamp_of(known->second.target))
    return known->second;
  lock.unlock();  // CMake can take seconds.
  const Toolchain found = probe(target(name), scratch_);
  lock.lock();
  return toolchains_[name] = found;
}

Target Planner::known_of(const std::string& variant) {
  const std::string name = Variant::named(variant).target;
  const auto defined = std::ranges::find(targets_, name, &Target::name);
  if (defined == targets_.end()) return {.name = name};
  try {
    return defined->toolchain_file.empty() ? *defined : toolchain(name).target;
  } catch (const Error&) {
    return *defined;
  }
}

Plan Planner::plan(const Selection& selection, const Variant& variant) {
  static const std::string sources_digest = digest_of(kernel_sources());
  Toolchain tools;
  try {
    tools = toolchain(variant.target);
  } catch (const Error& error) {
    refuse(error.kind(), "{}\n{}", error.what(), usable_targets());
  }
  Plan plan{"",
            selection,
            variant,
            tools.target,
            tools.versions,
            sources_digest,
            recipe(selection, tools.target, variant)};

  Sha256 key;
  add_field(key, "version", kKeyVersion);
  add_field(key, "selection", serialize(selection));
  add_field(key, "target", variant.name());
  add_field(key, "sources", sources_digest);
  add_field(key, "recipe", digest_of(plan.recipe));
  for (const std::string& tool : plan.toolchain) add_field(key, "tool", tool);
  for (const std::string& flag : plan.target.flags) add_field(key, "flag", flag);
  plan.key = key.finish();
  return plan;
}

}  // namespace opkiln
