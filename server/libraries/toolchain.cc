#include "server/libraries/toolchain.h"

#include <algorithm>
#include <regex>

#include "server/base/refusal.h"
#include "server/libraries/sources.h"
#include "support/process.h"
#include "support/text.h"

namespace opkiln {
namespace {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Probe {
 public:
  Probe(Target target, const Path& scratch) : target_(std::move(target)), folder_(scratch) {}

  Toolchain run() && {
    if (!target_.toolchain_file.empty()) ask_cmake();
    if (!target_.android.abi.empty()) read_ndk();
    Words versions = tool_versions();
    find_traits(versions.front());
    return {target_, std::move(versions), stamp_of(target_)};
  }

  std::string first_line_of(const Words& words) const {
    const std::string output = output_of(words);
    return output.substr(0, output.find('\n'));
  }

 private:
  [[noreturn]] void lacks(const std::string& what, const std::string& details = "") const {
    refuse(Error::Kind::kPrecondition, "target {} needs {}{}", target_.name, what,
           target_.packages.empty() ? details : "; install " + target_.packages);
  }

  std::string output_of(const Words& words) const {
    const Outcome outcome = opkiln::run({.words = words,
                                         .folder = folder_.path(),
                                         .environment = tool_environment(folder_.path(), folder_.path()),
                                         .time_limit = std::chrono::minutes(1)});
    if (outcome.failure.empty()) return outcome.output;
    lacks(fmt::format("{} on the server, but it {}", words.front(), outcome.failure), "\n" + outcome.output);
  }

  // CMake works out the commands once. Builds then use our own rules, and so share the compiler cache.
  void ask_cmake() {
    if (!std::filesystem::is_regular_file(target_.toolchain_file)) {
      lacks(fmt::format("the file {} on the server", target_.toolchain_file));
    }
    write_file(folder_.path() / "CMakeLists.txt", kernel_sources().at("cmake/probe.cmake"));
    output_of({"cmake", "--log-level=ERROR", "-G", "Ninja", "--toolchain", target_.toolchain_file, "."});
    output_of({"ninja"});
    const auto read_words = [&](const char* name) { return split(read_file(folder_.path() / name), '\n'); };
    const Words compile = read_words("compile.txt"), link = read_words("link.txt"),
                tools = read_words("tools.txt");
    target_.cxx = {compile.at(0)};
    target_.flags.assign(compile.begin() + 1, compile.end());
    target_.cc = {link.at(0)};
    target_.link_flags.assign(link.begin() + 1, link.end());
    target_.ar = {tools.at(0)};
    target_.objcopy = {tools.at(1)};
  }

  void read_ndk() {
    const std::string& ndk = target_.android.ndk;
    if (ndk.empty()) lacks("an NDK on the server");
    const Path file = Path(ndk) / "source.properties";
    const std::string properties = std::filesystem::is_regular_file(file) ? read_file(file) : "";
    std::smatch revision;
    if (!std::regex_search(properties, revision, std::regex(R"(Pkg\.Revision *= *(\d{1,4}))"))) {
      lacks(fmt::format("an NDK, but {} is none", ndk));
    }
    target_.android.ndk_version = std::stoi(revision[1]);
    if (target_.android.ndk_version < kOldestNdk) {
      lacks(fmt::format("a newer NDK than r{} in {}", target_.android.ndk_version, ndk));
    }
  }

  Words linker() const {
    const Words words = target_.cc + target_.link_flags;
    const auto chosen = std::find_if(words.rbegin(), words.rend(),
                                     [](const auto& word) { return word.starts_with("-fuse-ld="); });
    const std::string suffix = chosen != words.rend()        ? "." + chosen->substr(chosen->find('=') + 1)
                               : target_.android.abi.empty() ? ""
                                                             : ".lld";
    return {first_line_of(words + Words{"-print-prog-name=ld" + suffix})};
  }

  std::string zig_version() const {
    const std::string version = first_line_of({target_.cc.front(), "version"});
    if (std::regex_search(version, std::regex(R"(^0\.(\d|1[0-4])\.)"))) lacks("a newer Zig than " + version);
    return "Zig " + version;
  }

  Words tool_versions() const {
    if (target_.format == ObjectFormat::kMachO) {
      const std::string zig = zig_version();
      for (const Words& tool : {target_.objcopy, target_.dsymutil}) output_of(tool + Words{"--version"});
      return {zig, first_line_of(target_.cxx + Words{"--version"})};
    }
    Words versions;
    if (target_.format == ObjectFormat::kWasm) {
      versions = split(output_of(target_.cxx + Words{"-v"}), '\n');
      versions.resize(2);  // Emscripten's and Clang's.
      return versions;
    }
    for (const Words& tool : {target_.cxx, target_.cc, linker(), target_.ar, target_.objcopy}) {
      versions.push_back(first_line_of(tool + Words{"--version"}));
    }
    versions.push_back(first_line_of(target_.cxx + target_.flags + Words{"-dumpmachine"}));
    return versions;
  }

  void find_traits(const std::string& compiler) {
    write_file(folder_.path() / "traits.cc", kernel_sources().at("cmake/traits.txt"));
    output_of(target_.cxx + target_.flags + Words{"-std=c++20", "-E", "-P", "traits.cc", "-o", "traits.ii"});
    for (const std::string& line : split(read_file(folder_.path() / "traits.ii"), '\n')) {
      if (line.starts_with('@')) target_.traits.insert(line.substr(1));
      if (line.starts_with('%')) {
        Words words = split(line.substr(1), ' ');
        std::erase(words, "");
        target_.runtimes[words.front()] = join(Words(words.begin() + 1, words.end()), ".");
      }
    }
    if (!target_.android.abi.empty()) target_.traits.insert("android");
    if (target_.traits.contains("too_old_to_relax")) lacks("a newer Emscripten");
    if (target_.traits.contains("too_old")) {
      refuse(Error::Kind::kPrecondition, "target {} has {}; install GCC 12 or Clang 14, or later",
             target_.name, compiler);
    }
  }

  Target target_;
  const TemporaryFolder folder_;
};

}  // namespace

Toolchain probe(const Target& target, const Path& scratch) {
  if (target.abis.empty()) return Probe(target, scratch).run();
  Toolchain all = {target};
  for (Target& abi : all.target.abis) {
    Target named = abi;
    named.name = target.name;  // For a refusal.
    const Toolchain one = Probe(named, scratch).run();
    abi.traits = one.target.traits;
    abi.runtimes = one.target.runtimes;
    abi.android = one.target.android;
    if (all.versions.empty()) all.versions = one.versions;
  }
  all.target.runtimes = all.target.abis.front().runtimes;
  all.target.flags = target.abis.front().flags;
  // Java would keep its counters in /tmp, whatever TMPDIR says.
  all.versions.push_back(Probe(target, scratch).first_line_of({"javac", "-J-XX:-UsePerfData", "-version"}));
  all.stamp = stamp_of(all.target);
  return all;
}

std::string stamp_of(const Target& target) {
  const char* search_path = std::getenv("PATH");
  Words files{target.toolchain_file};
  for (const Words& tool : {target.cxx, target.cc, target.ar, target.objcopy}) {
    for (const std::string& folder : split(search_path != nullptr ? search_path : "", ':'))
      files.push_back(Path(folder) / tool.front());
  }
  std::string stamp;
  for (const std::string& file : files) {
    std::error_code absent;
    stamp += fmt::format("{} ", std::filesystem::last_write_time(file, absent).time_since_epoch().count());
  }
  for (const Target& abi : target.abis) stamp += stamp_of(abi);
  return stamp;
}

Words tool_environment(const Path& lasting, const Path& passing) {
  return {"TMPDIR=" + passing.string(), "ZIG_GLOBAL_CACHE_DIR=" + (lasting / "zig").string(),
          "ZIG_LOCAL_CACHE_DIR=" + (passing / "zig").string()};
}

}  // namespace opkiln
