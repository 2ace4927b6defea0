#include "server/libraries/verify.h"

#include <algorithm>

#include "server/base/refusal.h"
#include "server/libraries/absent_files.h"
#include "support/archive.h"
#include "support/host.h"
#include "support/process.h"
#include "support/text.h"

namespace opkiln {
namespace {

using Verified = v1::Manifest::Verified;

constexpr auto kTimePerGibibyte = std::chrono::seconds(60);  // Or part of one.
// A model is mapped, and its weights may be widened and packed beside that.
constexpr uint64_t kBaseMemory = uint64_t{2} << 30, kMemoryPerFileByte = 8;

class Trial {
 public:
  Trial(const Caller& caller, const Built& built, storage::Store& store)
      : caller_(caller), target_(built.library.target()), store_(store), bundle_(store.scratch()) {
    write_files(built.files, bundle_.path());
  }

  // `opkiln-run --try` prints "loaded", and then "ran", or "not run: " and why.
  void take(const storage::MemberRecord& member, Verified& verified) const {
    caller_.report("verifying " + member.name);
    // Alone in its folder, a model finds nothing of the server's.
    const TemporaryFolder alone(store_.scratch());
    const int64_t bytes = lay_out(member, alone.path());
    const Outcome outcome = run({.words = {bundle_.path() / "bin/opkiln-run", "--try", member.model.digest},
                                 .folder = alone.path(),
                                 .time_limit = kTimePerGibibyte * (1 + (bytes >> 30)),
                                 .memory_limit = kBaseMemory + kMemoryPerFileByte * bytes,
                                 .should_stop = caller_.gone()});
    caller_.check_present();
    const std::vector<std::string> lines = split(outcome.output, '\n');
    const bool has_loaded = !lines.empty() && lines.front() == "loaded";
    const bool is_slow = has_loaded && lines.size() == 1 && !outcome.crashed;
    if (!outcome.failure.empty() && !is_slow) {
      refuse(Error::Kind::kPrecondition, "{} does not {} on the library for {}; opkiln-run {}:\n{}",
             member.name, has_loaded ? "run" : "load", target_, outcome.failure, outcome.output);
    }
    verified.set_depth(lines.back() == "ran" ? Verified::DEPTH_RAN : Verified::DEPTH_LOADED);
    if (lines.back() != "ran") verified.set_limit(is_slow ? "not run: it " + outcome.failure : lines.back());
  }

 private:
  // The model is named by its digest, which no location within it can hold. Returns the bytes of all files.
  int64_t lay_out(const storage::MemberRecord& member, const Path& folder) const {
    namespace fs = std::filesystem;
    fs::create_hard_link(store_.blobs().path(member.model.digest), folder / member.model.digest);
    int64_t bytes = member.model.size;
    for (const storage::WeightFile& file : member.weights) {
      const Path path = folder / file.location;
      std::error_code failure;
      fs::create_directories(path.parent_path(), failure);
      // Two spellings may name one file.
      if (!failure && !fs::exists(path, failure))
        fs::create_hard_link(store_.blobs().path(file.digest), path, failure);
      if (failure) {
        refuse(Error::Kind::kPrecondition, "{} cannot have its file {} beside it: {}", member.name,
               file.location, failure.message());
      }
      bytes += file.size;
    }
    return bytes;
  }

  const Caller& caller_;
  const std::string target_;
  storage::Store& store_;
  const TemporaryFolder bundle_;
};

std::string summary_of(const v1::Manifest& manifest) {
  std::vector<std::string> parts;
  for (const auto& [depth, words] : {std::pair(Verified::DEPTH_RAN, "ran"),
                                     {Verified::DEPTH_LOADED, "only loaded"},
                                     {Verified::DEPTH_JUDGED, "only judged by the graph"}}) {
    if (const auto count = std::ranges::count(manifest.verified(), depth, &Verified::depth); count > 0)
      parts.push_back(fmt::format("{} {}", counted(count, "model"), words));
  }
  return parts.empty() ? "there are no models" : join(parts, ", ");
}

}  // namespace

bool is_native(const std::string& target) {
  return std::ranges::count(host_targets(), Variant::named(target).target) > 0;
}

bool can_run_here(const std::string& target) {
  return is_native(target) || runs_in_node(Variant::named(target).target);
}

std::string lack_of_weights(const storage::MemberRecord& member, const Usage& usage) {
  if (const auto absent = absent_files(usage.external_files, member.weights); !absent.empty())
    return describe(absent);
  const bool is_withheld = !member.model.whole_digest.empty() ||
                           std::ranges::any_of(member.weights, &storage::WeightFile::withheld);
  return is_withheld ? "the server does not have its weights" : "";
}

void verify_models(const Caller& caller, const Built& built, storage::Store& store,
                   std::span<const storage::MemberRecord> members, std::span<const MemberUsage> usage,
                   v1::Manifest& manifest) {
  const std::string& target = built.library.target();
  const std::string cannot_run = "the server cannot run " + target;
  const bool can_run = can_run_here(target);
  const Trial trial(caller, built, store);
  for (size_t i = 0; i < members.size(); ++i) {
    if (!members[i].model.ships) continue;
    Verified& verified = *manifest.add_verified();
    verified.set_model(members[i].name);
    verified.set_depth(Verified::DEPTH_JUDGED);
    if (!can_run) {
      verified.set_limit(cannot_run);
    } else if (const std::string lack = lack_of_weights(members[i], usage[i].usage); !lack.empty()) {
      verified.set_limit(lack);
    } else {
      trial.take(members[i], verified);
      verified.set_target(target);
      manifest.add_verified_models(members[i].name);
    }
  }
  manifest.set_verification(can_run ? summary_of(manifest) : cannot_run);
}

}  // namespace opkiln
