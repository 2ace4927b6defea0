#include "server/libraries/recipe.h"

#include <fmt/format.h>

#include <algorithm>

#include "declarations/declarations.h"
#include "server/libraries/sources.h"

namespace opkiln {
namespace {

constexpr std::string_view kHeader = "opkiln_selection.h";

// Every path is relative, so that no folder's name reaches a library or the compiler cache.
constexpr std::string_view kCompileRule = R"(
sources = ../../sources

rule compile
  command = ccache $cxx -std=c++20 $target_flags $flags $own_flags -I$sources -isystem $sources/third_party -c $in -o $out
)";

// The archive is one object whose inner symbols are local, so that it exports only the API, as the .so does.
// GCC's unique symbols must be weak before they can be local. Groups go too, or the linker would swap them
// for an app's copies of the same templates.
constexpr std::string_view kElfRules = R"(
link = $cc $target_flags -s -Wl,--gc-sections,--as-needed,--build-id=none,-z,defs,-z,relro,-z,now,-z,noseparate-code
shared = -shared -Wl,--version-script,$sources/cmake/exports.map

rule link_library
  command = $link $shared -Wl,-soname,libopkiln.so,-Map,libopkiln.map $in $link_flags -lm -o $out
rule link_drop_in
  command = $link $shared -Wl,-soname,libonnxruntime.so.1 $in $link_flags -lm -o out/lib/libonnxruntime.so $
    && cp out/lib/libonnxruntime.so out/lib/libonnxruntime.so.1
rule link_runner
  command = $link '-Wl,-rpath,$$ORIGIN/../lib' $in $link_flags -lm -o $out
rule archive
  command = $cc $target_flags $linker_choice -r -nostdlib -Wl,--build-id=none,--gc-sections$keep_api $in -o opkiln.o $
    && $objcopy --wildcard '--weaken-symbol=_Z*' --remove-section=.group opkiln.o $
    && $objcopy --wildcard '--keep-global-symbol=opkiln_*' --strip-unneeded opkiln.o && $ar rcsD $out opkiln.o
)";

// web/opkiln.mjs takes the place of Emscripten's loader, which is many times larger. NODE_PATH lets Debian's
// Emscripten find its modules under any Node.
constexpr std::string_view kWebRules = R"(
flags = $flags -fno-PIC -Wno-c++11-narrowing -Wno-pass-failed -include $sources/os/libcxx.h

rule link_library
  command = NODE_PATH=/usr/share/nodejs $cc $target_flags -Os --no-entry -sSTANDALONE_WASM -sSUPPORT_LONGJMP=0 $
    -sERROR_ON_UNDEFINED_SYMBOLS=0 -sWARN_ON_UNDEFINED_SYMBOLS=0 -Wl,--print-map,--no-demangle $
    -sMALLOC=emmalloc -sTOTAL_STACK=1MB -sINITIAL_MEMORY=4MB -sALLOW_MEMORY_GROWTH $
    -sEXPORTED_FUNCTIONS=_opkiln_open_memory,_opkiln_inputs,_opkiln_overridable_inputs,_opkiln_outputs,_opkiln_run,_opkiln_perform,_malloc,_free $
    $in -o $out >libopkiln.map
)";

// As one word of the shell, in a Ninja file.
std::string quoted(const std::string& word) {
  std::string result = "'";
  for (const char letter : word)
    result += letter == '\'' ? "'\\''" : letter == '$' ? "$$" : std::string{letter};
  return result + "'";
}

std::string quoted(const std::vector<std::string>& words) {
  std::string result;
  for (const std::string& word : words) result += " " + quoted(word);
  return result;
}

std::string objects_of(const SourceSet& sources) {
  std::string objects;
  for (const std::string& source : sources) objects += " " + source + ".o";
  return objects;
}

// ",-u,NAME" for each function of the C API.
std::string keep_api() {
  const std::string& header = kernel_sources().at("include/opkiln.h");
  std::string flags;
  for (size_t end = 0; (end = header.find("\nOPKILN_API ", end)) != std::string::npos;) {
    end = header.find('(', end);
    const size_t start = header.rfind(' ', end) + 1;
    flags += ",-u," + header.substr(start, end - start);
  }
  return flags;
}

std::string variables_of(const Target& target) {
  std::string flags = kernel_sources().at("cmake/flags.txt");
  std::replace(flags.begin(), flags.end(), '\n', ' ');
  std::vector<std::string> linker_choice = target.link_flags;
  std::erase_if(linker_choice, [](const std::string& flag) { return !flag.starts_with("-fuse-ld="); });
  return fmt::format(
      "cxx = {}\ncc = {}\nar = {}\nobjcopy = {}\nflags = {}\ntarget_flags ={}\nlink_flags ={}\n"
      "linker_choice ={}\nkeep_api = {}\n",
      quoted(target.cxx), quoted(target.cc), quoted(target.ar), quoted(target.objcopy), flags,
      quoted(target.flags), quoted(target.link_flags), quoted(linker_choice), keep_api());
}

class Recipe {
 public:
  Recipe(const Selection& selection, const Target& target) : library_(library_sources(selection)) {
    ninja_ = variables_of(target).append(kCompileRule);
    files_[fmt::format("out/include/{}", kHeader)] = selection_header(selection);
    for (const auto& [path, text] : licences()) files_["out/" + path] = text;
    add_slices(selection);
    target.kind == Target::Kind::kWebAssembly ? link_for_the_web() : link_elf();
    if (target.name.ends_with(kDropInSuffix)) link_drop_in();
  }

  Files finish() && {
    // In reverse the microkernels come early. They take longest, and would leave a core idle at the end.
    for (auto source = compiled_.rbegin(); source != compiled_.rend(); ++source) {
      ninja_ += fmt::format("build {0}.o: compile $sources/{0}\n  own_flags = {1}\n", *source,
                            source->starts_with("simd/") ? "-O2" : own_flags_[*source]);
    }
    files_["build.ninja"] = ninja_ + links_;
    return std::move(files_);
  }

 private:
  // Each operator's source sees only its own part of the selection.
  void add_slices(const Selection& selection) {
    std::map<std::string, Selection> slices;
    for (const auto& [id, choice] : selection.kernels)
      slices[declared_kernels().at(id).source].kernels[id] = choice;
    for (const auto& [source, slice] : slices) {
      files_[fmt::format("slices/{}/{}", source, kHeader)] = selection_header(slice);
      own_flags_[source] = "-Islices/" + source;
    }
  }

  void link_elf() {
    ninja_ += kElfRules;
    files_["out/include/opkiln.h"] = kernel_sources().at("include/opkiln.h");
    link("out/lib/libopkiln.so: link_library", library_);
    link("out/lib/libopkiln.a: archive", library_);
    link("out/bin/opkiln-run: link_runner", runner_sources(), " out/lib/libopkiln.so");
  }

  void link_drop_in() {
    SourceSet sources = drop_in_sources();
    sources.insert(library_.begin(), library_.end());
    sources.erase("api/c_api.cc");
    link("out/lib/libonnxruntime.so: link_drop_in", sources);
  }

  void link_for_the_web() {
    ninja_ += kWebRules;
    for (const std::string name : {"opkiln.mjs", "opkiln.d.mts"}) {
      files_["out/lib/" + name] = kernel_sources().at("web/" + name);
    }
    library_.erase("os/posix.cc");
    library_.insert("os/web.cc");
    link("out/lib/opkiln.wasm: link_library", library_);
  }

  void link(std::string_view result_and_rule, const SourceSet& sources, std::string_view more = "") {
    compiled_.insert(sources.begin(), sources.end());
    links_ += fmt::format("build {}{}{}\n", result_and_rule, objects_of(sources), more);
  }

  SourceSet library_, compiled_;
  std::map<std::string, std::string> own_flags_ = {{"runtime/registry.cc", "-Iout/include"}};
  std::string ninja_, links_;
  Files files_;
};

}  // namespace

Files recipe(const Selection& selection, const Target& target) { return Recipe(selection, target).finish(); }

}  // namespace opkiln
