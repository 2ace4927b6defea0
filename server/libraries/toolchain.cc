#include "server/libraries/toolchain.h"

#include <algorithm>

#include "server/base/refusal.h"
#include "server/libraries/process.h"
#include "server/libraries/recipe.h"
#include "support/text.h"

namespace opkiln {
namespace {

using Words = std::vector<std::string>;

std::string output_of(const Words& words, const Target& target, const Path& folder = "/") {
  const Outcome outcome = run({.words = words, .folder = folder, .time_limit = std::chrono::minutes(1)});
  if (outcome.failure.empty()) return outcome.output;
  const std::string advice = target.packages.empty() ? "\n" + outcome.output : "; install " + target.packages;
  refuse(Error::Kind::kPrecondition, "target {} needs {} on the server, but it {}{}", target.name,
         words.front(), outcome.failure, advice);
}

std::string first_line_of(const Words& words, const Target& target) {
  const std::string output = output_of(words, target);
  return output.substr(0, output.find('\n'));
}

// CMake works out the commands once. Builds then use our own rules, and so share the compiler cache.
Target ask_cmake(Target target) {
  if (!std::filesystem::is_regular_file(target.toolchain_file)) {
    refuse(Error::Kind::kPrecondition, "target {} needs the file {} on the server", target.name,
           target.toolchain_file);
  }
  const TemporaryFolder folder(std::filesystem::temp_directory_path());
  write_file(folder.path() / "CMakeLists.txt", kernel_sources().at("cmake/probe.cmake"));
  output_of({"cmake", "--log-level=ERROR", "-G", "Ninja", "--toolchain", target.toolchain_file, "."}, target,
            folder.path());
  output_of({"ninja"}, target, folder.path());
  const auto read_words = [&](const char* name) { return split(read_file(folder.path() / name), '\n'); };
  const Words compile = read_words("compile.txt"), link = read_words("link.txt"),
              tools = read_words("tools.txt");
  target.cxx = compile.at(0);
  target.flags.assign(compile.begin() + 1, compile.end());
  target.cc = link.at(0);
  target.link_flags.assign(link.begin() + 1, link.end());
  target.ar = tools.at(0);
  target.objcopy = tools.at(1);
  return target;
}

std::string linker_of(const Target& target) {
  Words words = {target.cc};
  words.insert(words.end(), target.link_flags.begin(), target.link_flags.end());
  const auto chosen = std::find_if(words.rbegin(), words.rend(),
                                   [](const auto& word) { return word.starts_with("-fuse-ld="); });
  const std::string suffix = chosen == words.rend() ? "" : "." + chosen->substr(chosen->find('=') + 1);
  words.push_back("-print-prog-name=ld" + suffix);
  return first_line_of(words, target);
}

}  // namespace

Toolchain probe(const Target& target) {
  Toolchain found = {target.toolchain_file.empty() ? target : ask_cmake(target)};
  const Target& tools = found.target;
  if (target.kind == Target::Kind::kWebAssembly) {
    found.versions = split(output_of({tools.cxx, "-v"}, tools), '\n');
    found.versions.resize(2);  // Emscripten's and Clang's.
    return found;
  }
  for (const std::string& tool : {tools.cxx, tools.cc, linker_of(tools), tools.ar, tools.objcopy}) {
    found.versions.push_back(first_line_of({tool, "--version"}, tools));
  }
  found.versions.push_back(first_line_of({tools.cxx, "-dumpmachine"}, tools));
  return found;
}

}  // namespace opkiln
