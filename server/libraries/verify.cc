#include "server/libraries/verify.h"

#include "server/base/refusal.h"
#include "server/libraries/process.h"
#include "support/archive.h"

namespace opkiln {
namespace {

constexpr auto kTimeLimit = std::chrono::seconds(60);
// A model is mapped, and its weights may be widened and packed beside that.
constexpr uint64_t kBaseMemory = uint64_t{2} << 30, kMemoryPerFileByte = 8;

bool host_can_run(const std::string& target) {
#if defined(__x86_64__)
  const bool v3 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool v4 = v3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  return target == "x86-64" || (target == "x86-64-v3" && v3) || (target == "x86-64-v4" && v4);
#elif defined(__aarch64__)
  return target == "aarch64";
#else
  return false;
#endif
}

}  // namespace

void verify_models(const Built& built, storage::Store& store, v1::Manifest& manifest,
                   const Abandoned& abandoned) {
  if (!host_can_run(Variant::named(built.library.target()).target)) {
    manifest.set_verification("the server cannot run " + built.library.target());
    return;
  }
  const TemporaryFolder bundle(store.scratch());
  write_files(built.files, bundle.path());
  for (const v1::Member& member : manifest.members()) {
    if (member.format() != "onnx" && member.format() != "ort") continue;
    // Alone in its folder, a model that names external data finds nothing of the server's.
    const TemporaryFolder alone(store.scratch());
    std::filesystem::create_hard_link(store.blobs().path(member.digest()), alone.path() / "model");
    const Outcome load = run({.words = {bundle.path() / "bin/opkiln-run", "--load", "model"},
                              .folder = alone.path(),
                              .time_limit = kTimeLimit,
                              .memory_limit = kBaseMemory + kMemoryPerFileByte * member.size(),
                              .should_stop = abandoned});
    if (!load.failure.empty()) {
      refuse(Error::Kind::kPrecondition, "{} does not load on the library for {}; opkiln-run {}:\n{}",
             member.name(), built.library.target(), load.failure, load.output);
    }
    manifest.add_verified_models(member.name());
  }
  manifest.set_verification("each model was loaded");
}

}  // namespace opkiln
