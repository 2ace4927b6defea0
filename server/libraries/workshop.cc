#include "server/libraries/workshop.h"

#include <fmt/core.h>

#include <sstream>

#include "server/base/messages.h"
#include "server/libraries/android_archive.h"
#include "server/libraries/kernel_list.h"
#include "server/libraries/library_file.h"
#include "server/libraries/parts_list.h"
#include "server/libraries/symbols.h"
#include "support/archive.h"
#include "support/process.h"

namespace opkiln {
namespace {

using Clock = std::chrono::steady_clock;

// By their paths from `base`.
Files read_folder(const Path& folder, const Path& base) {
  Files files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(base)] = read_file(entry.path());
  }
  return files;
}

std::vector<Piece> pieces_of(const Plan& plan, const Path& build) {
  const std::string folder = work_folder(plan.target), map = read_file(build / folder / kMapFile);
  if (plan.target.format != ObjectFormat::kMachO) return pieces_in_map(map, folder);
  Files objects;
  for (const std::string& source : BuildSources(plan.selection).core) {
    objects[source] = read_file(build / folder / (source + ".o"));
  }
  return pieces_by_symbols(map, objects);
}

void describe_library(const Plan& plan, const Files& files, const std::vector<Piece>& pieces,
                      v1::Library& library) {
  const Selection& held = plan.selection;
  library.set_key(plan.key);
  library.set_file(library_files(plan.target).front());
  const std::string& file = files.at(library.file());
  library.set_target(plan.variant.name());
  library.set_bytes(file.size());
  library.set_padding_bytes(padding_of(plan.target.format, file));
  size_t shared = file.size() - library.padding_bytes();
  *library.mutable_kernels() = list_kernels(held);
  Owners owners = attribute_bytes(held, pieces, std::ssize(file));
  for (v1::Kernel& kernel : *library.mutable_kernels()) {
    kernel.set_bytes(owners.kernels[kernel.id()]);
    shared -= kernel.bytes();
  }
  library.set_runtime_bytes(shared);
  const auto add_part = [&](const std::string& title, int64_t bytes, bool is_fast_path) {
    v1::Library::Part& part = *library.add_runtime_parts();
    part.set_title(title);
    part.set_bytes(bytes);
    part.set_is_fast_path(is_fast_path);
    shared -= bytes;
  };
  for (const auto& [title, bytes] : owners.runtime) add_part(title, bytes, false);
  for (const auto& [title, bytes] : owners.fast_paths) add_part(title, bytes, true);
  add_part("the loader's tables", static_cast<int64_t>(shared), false);
  library.set_optimize(held.optimize() == Optimize::kSize ? v1::OPTIMIZE_SIZE : v1::OPTIMIZE_SPEED);
  if (plan.variant.api == Api::kOnnxRuntime) {
    // That of a web page is a layer over the library, and the others take its place.
    const size_t below = plan.target.format == ObjectFormat::kWasm ? file.size() : 0;
    library.set_drop_in_bytes(below + files.at(Description(plan.target.format, {}).word("drop_in")).size());
  }
  if (held.reads_onnx) library.add_formats("onnx");
  if (held.reads_ort) library.add_formats("ort");
  append(library.mutable_toolchain(), plan.toolchain);
  append(library.mutable_flags(), plan.target.flags);
  library.set_sources_digest(plan.sources_digest);
  library.set_kernel_table(serialize(held));
}

}  // namespace

void Workshop::stage_sources() {
  const std::lock_guard lock(staging_);
  if (!staged_) write_files(kernel_sources(), folder_ / "sources");
  staged_ = true;
}

std::vector<std::string> Workshop::local_environment(const Path& build) const {
  std::vector<std::string> variables = tool_environment(folder_, build);
  // Headers are whole before Ninja starts, so ccache need not distrust them for being new.
  variables.insert(variables.end(), {"CCACHE_DIR=" + compiler_cache_.string(), "CCACHE_NOHASHDIR=1",
                                     "CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime",
                                     "CCACHE_TEMPDIR=" + build.string()});
  return variables;
}

std::vector<std::string> Workshop::environment(const Path& build) const {
  std::vector<std::string> variables = local_environment(build);
  if (!remotes_.cache.empty()) variables.push_back("CCACHE_REMOTE_STORAGE=" + remotes_.cache);
  // distcc compiles here what a worker fails to, and avoids that worker for a minute.
  if (!remotes_.distcc_hosts.empty()) {
    variables.insert(variables.end(), {"CCACHE_PREFIX=distcc", "DISTCC_HOSTS=" + remotes_.distcc_hosts,
                                       "DISTCC_DIR=" + folder_.string()});
  }
  return variables;
}

Compiled Workshop::compile(const Plan& plan, const Progress& progress, const std::stop_token& stop) {
  stage_sources();
  const TemporaryFolder build(folder_ / "builds");
  write_files(plan.recipe, build.path());
  write_files(key_file(plan.key), build.path());

  // A compile that hangs is soon the only one left, so the time since any step ended bounds it.
  auto last_step = Clock::now();
  const auto is_stuck = [&] {
    return Clock::now() - last_step > std::chrono::seconds(limits_.compile_seconds);
  };
  const auto read_status = [&](std::string_view line) {
    unsigned done = 0, steps = 0;
    char open = 0, slash = 0;
    std::istringstream status{std::string(line)};  // "[3/40] ..."
    if (!(status >> open >> done >> slash >> steps) || open != '[' || slash != '/') return true;
    last_step = Clock::now();
    progress(done, steps);
    return false;
  };
  const Outcome ninja = run({
      .words = {"ninja", "-j", std::to_string(jobs_)},
      .folder = build.path(),
      .environment = environment(build.path()),
      .memory_limit = limits_.compile_bytes,
      .should_stop = [&] { return stop.stop_requested() || is_stuck(); },
      .on_line = read_status,
  });
  if (!ninja.failure.empty() && is_stuck()) {
    return {.log = fmt::format("{}a compile ran past the limit of {} s\n", ninja.output,
                               limits_.compile_seconds)};
  }
  if (!ninja.failure.empty()) return {.log = fmt::format("{}ninja {}\n", ninja.output, ninja.failure)};

  Files files = read_folder(build.path() / "out", build.path() / "out");
  Files symbols = read_folder(build.path() / kSymbolsFolder, build.path());
  v1::Library library;
  pair_with_symbols(plan, files, symbols, library);
  for (const std::string& file : library_files(plan.target)) {
    if (const Selection held = read_selection(loaded_image(files.at(file))); held != plan.selection) {
      return {.log = fmt::format("{} holds\n{}\nbut was to hold\n{}\n", file, selection_header(held),
                                 selection_header(plan.selection))};
    }
  }
  describe_library(plan, files, pieces_of(plan, build.path()), library);
  add_components(plan.selection, &plan.target, library, files);
  if (!plan.target.abis.empty()) add_android_archive(plan.target, files);
  return {true, ninja.output, std::move(library), std::move(files), std::move(symbols)};
}

}  // namespace opkiln
