#include "server/libraries/workshop.h"

#include <elf.h>
#include <fmt/core.h>

#include <sstream>

#include "server/base/messages.h"
#include "server/libraries/kernel_list.h"
#include "server/libraries/process.h"
#include "support/archive.h"

namespace opkiln {
namespace {

using Clock = std::chrono::steady_clock;

Files read_folder(const Path& folder) {
  Files files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = read_file(entry.path());
  }
  return files;
}

template <class Header>
Header read_at(std::string_view file, size_t offset) {
  Header header{};
  file.copy(reinterpret_cast<char*>(&header), sizeof header, offset);
  return header;
}

// The bytes of a 64-bit ELF file that are in no section. Other formats count as having none.
size_t padding_of(std::string_view file) {
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  if (!file.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) return 0;
  size_t padding = file.size();
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = read_at<Elf64_Shdr>(file, header.e_shoff + i * header.e_shentsize);
    if (section.sh_type != SHT_NOBITS) padding -= section.sh_size;
  }
  return padding;
}

v1::Library describe_library(const Plan& plan, const Selection& held, std::string_view file,
                             std::string_view linker_map) {
  v1::Library library;
  library.set_key(plan.key);
  library.set_file(library_file(plan.target));
  library.set_target(plan.target.name);
  library.set_bytes(file.size());
  library.set_padding_bytes(padding_of(file));
  size_t shared = file.size() - library.padding_bytes();
  *library.mutable_kernels() = list_kernels(held);
  auto owners = attribute_bytes(held, linker_map, std::ssize(file));
  for (v1::Kernel& kernel : *library.mutable_kernels()) {
    kernel.set_bytes(owners[kernel.id()]);
    shared -= kernel.bytes();
  }
  library.set_runtime_bytes(shared);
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

std::vector<std::string> Workshop::environment(const Path& build) const {
  // Headers are whole before Ninja starts, so ccache need not distrust them for being new.
  std::vector<std::string> variables{"CCACHE_DIR=" + compiler_cache_.string(), "CCACHE_NOHASHDIR=1",
                                     "CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime",
                                     "TMPDIR=" + build.string()};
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

  Files files = read_folder(build.path() / "out");
  const std::string& shared = files.at(library_file(plan.target));
  const Selection held = read_selection(loaded_image(shared));
  if (held != plan.selection) {
    return {.log = fmt::format("the library holds\n{}\nbut was to hold\n{}\n", serialize(held),
                               serialize(plan.selection))};
  }
  v1::Library library = describe_library(plan, held, shared, read_file(build.path() / "libopkiln.map"));
  return {true, ninja.output, std::move(library), std::move(files)};
}

}  // namespace opkiln
