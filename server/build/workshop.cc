#include "server/build/workshop.h"

#include <cstdio>

#include "server/build/kernel_list.h"
#include "server/build/process.h"
#include "server/common.h"
#include "support/archive.h"

namespace opkiln {
namespace {

constexpr const char* kSharedLibrary = "lib/libopkiln.so";

Files read_folder(const Path& folder) {
  Files files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = read_file(entry.path());
  }
  return files;
}

v1::Library describe_library(const Plan& plan, const Selection& held, size_t bytes,
                             std::string_view linker_map) {
  v1::Library library;
  library.set_key(plan.key);
  library.set_target(plan.target.name);
  library.set_bytes(bytes);
  *library.mutable_kernels() = list_kernels(held);
  auto owners = attribute_bytes(held, linker_map);
  for (v1::Kernel& kernel : *library.mutable_kernels()) {
    kernel.set_bytes(owners[kernel.id()]);
    bytes -= kernel.bytes();
  }
  library.set_runtime_bytes(bytes);
  if (held.reads_onnx) library.add_formats("onnx");
  if (held.reads_ort) library.add_formats("ort");
  append(library.mutable_toolchain(), plan.toolchain);
  append(library.mutable_flags(), plan.target.flags);
  library.set_sources_digest(plan.sources_digest);
  library.set_kernel_table(serialize(held));
  return library;
}

}  // namespace

void Workshop::stage_sources() {
  const std::lock_guard lock(staging_);
  if (!staged_) write_files(kernel_sources(), folder_ / "sources");
  staged_ = true;
}

Compiled Workshop::compile(const Plan& plan, const Progress& progress, const std::stop_token& stop) {
  stage_sources();
  const TemporaryFolder build(folder_ / "builds");
  write_files(plan.recipe, build.path());

  const auto read_status = [&](std::string_view line) {
    unsigned done = 0, steps = 0;
    if (std::sscanf(std::string(line).c_str(), "[%u/%u]", &done, &steps) != 2) return true;
    progress(done, steps);
    return false;
  };
  const Outcome ninja = run({
      .words = {"ninja", "-j", std::to_string(jobs_)},
      .folder = build.path(),
      // Headers are whole before Ninja starts, so ccache need not distrust them for being new.
      .environment = {"CCACHE_DIR=" + compiler_cache_.string(), "CCACHE_NOHASHDIR=1",
                      "CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime",
                      "TMPDIR=" + build.path().string()},
      .should_stop = [&] { return stop.stop_requested(); },
      .on_line = read_status,
  });
  if (!ninja.failure.empty()) return {.log = fmt::format("{}ninja {}\n", ninja.output, ninja.failure)};

  Files files = read_folder(build.path() / "out");
  const std::string& shared = files.at(kSharedLibrary);
  const Selection held = read_selection(shared);
  if (held != plan.selection) {
    return {.log = fmt::format("the library holds\n{}\nbut was to hold\n{}\n", serialize(held),
                               serialize(plan.selection))};
  }
  v1::Library library =
      describe_library(plan, held, shared.size(), read_file(build.path() / "libopkiln.map"));
  return {true, ninja.output, std::move(library), std::move(files)};
}

}  // namespace opkiln
