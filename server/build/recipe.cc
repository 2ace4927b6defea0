#include "server/build/recipe.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/build/declarations.h"
#include "server/build/sources.h"

namespace opkiln {
namespace {

constexpr std::string_view kHeader = "opkiln_selection.h";

// The archive is one object whose inner symbols are local, so that it exports only the API, as the .so does.
constexpr std::string_view kRules = R"(
sources = ../../sources
link_flags = $target_flags -s -Wl,--gc-sections,--as-needed,--build-id=none,-z,defs,-z,relro,-z,now,-z,noseparate-code

rule compile
  command = ccache $cxx -std=c++20 $flags $target_flags $own_flags -I$sources -isystem $sources/third_party -c $in -o $out
rule link_shared
  command = $cc -shared $link_flags -Wl,-soname,libopkiln.so,-Map,libopkiln.map $in -lm -o $out
rule link_runner
  command = $cc $link_flags '-Wl,-rpath,$$ORIGIN/../lib' $in -lm -o $out
rule archive
  command = $cc $target_flags -r -nostdlib -Wl,--gc-sections,--gc-keep-exported,--force-group-allocation $in -o opkiln.o $
    && $objcopy --localize-hidden --strip-unneeded opkiln.o && $ar rcsD $out opkiln.o

build shared: phony out/lib/libopkiln.so
)";

std::string objects_of(const SourceSet& sources) {
  std::string objects;
  for (const std::string& source : sources) objects += " " + source + ".o";
  return objects;
}

// For each operator's source, the part of the selection that it sees.
std::map<std::string, Selection> slices_of(const Selection& selection) {
  std::map<std::string, Selection> slices;
  for (const auto& [id, choice] : selection.kernels)
    slices[declared_kernels().at(id).source].kernels[id] = choice;
  return slices;
}

}  // namespace

const std::vector<Target>& built_in_targets() {
  // Optimising for size would make every memcpy a `rep movsb`, which is slow to start.
  const auto x86 = [](const std::string& level) {
    return Target{.name = level, .flags = {"-march=" + level, "-mstringop-strategy=libcall"}};
  };
  static const std::vector<Target> targets = {x86("x86-64"), x86("x86-64-v3"), x86("x86-64-v4")};
  return targets;
}

Files recipe(const Selection& selection, const Target& target) {
  Files files = {{"out/include/opkiln.h", kernel_sources().at("include/opkiln.h")},
                 {fmt::format("out/include/{}", kHeader), selection_header(selection)}};
  std::map<std::string, std::string> own_flags = {{"runtime/registry.cc", "-Iout/include"}};
  SourceSet library = runtime_sources(selection);
  for (const auto& [source, slice] : slices_of(selection)) {
    files[fmt::format("slices/{}/{}", source, kHeader)] = selection_header(slice);
    own_flags[source] = "-Islices/" + source;
    library.merge(sources_for({source}));
  }
  const SourceSet runner = sources_for({"tools/opkiln_run.cc", "model/onnx_reader.cc"});

  std::string flags = kernel_sources().at("cmake/flags.txt");
  std::replace(flags.begin(), flags.end(), '\n', ' ');
  std::string ninja =
      fmt::format("cxx = {}\ncc = {}\nar = {}\nobjcopy = {}\nflags = {}\ntarget_flags = {}\n{}", target.cxx,
                  target.cc, target.ar, target.objcopy, flags, fmt::join(target.flags, " "), kRules);
  SourceSet all = library;
  all.insert(runner.begin(), runner.end());
  // In reverse the microkernels come early. They take longest, and would leave a core idle at the end.
  for (auto source = all.rbegin(); source != all.rend(); ++source) {
    ninja += fmt::format("build {0}.o: compile $sources/{0}\n  own_flags = {1}\n", *source,
                         source->starts_with("simd/") ? "-O2" : own_flags[*source]);
  }
  ninja += fmt::format("build out/lib/libopkiln.so: link_shared{0}\nbuild out/lib/libopkiln.a: archive{0}\n",
                       objects_of(library));
  ninja += fmt::format("build out/bin/opkiln-run: link_runner{} out/lib/libopkiln.so\n", objects_of(runner));
  files["build.ninja"] = std::move(ninja);
  return files;
}

}  // namespace opkiln
