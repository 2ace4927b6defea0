#include "server/libraries/recipe.h"

#include <fmt/format.h>

#include "declarations/declarations.h"
#include "support/files.h"
#include "support/sha256.h"

namespace opkiln {
namespace {

constexpr std::string_view kHeader = "opkiln_selection.h";

// Every path is relative, so that no folder's name reaches a library or the compiler cache.
//
// For ELF the archive is one object whose inner symbols are local, so that it exports only the API, as the
// .so does. GCC's unique symbols must be weak before they can be local. Groups go too, or the linker would
// swap them for an app's copies of the same templates.
//
// NODE_PATH lets Debian's Emscripten find its modules under any Node.
constexpr std::string_view kRules = R"(include key.ninja
sources = ../../sources
source_names = "-fdebug-prefix-map=$$PWD=." -fdebug-prefix-map=$sources=kernels $
  -fdebug-prefix-map=$sources/third_party=third_party

rule compile
  command = ccache $cxx -std=c++20 $target_flags $flags $debug_flags $source_names $own_flags $
    -I$sources -isystem $sources/third_party -c $in -o $out
rule link
  command = $cc $target_flags $in $own_flags $link_flags -o $out
rule link_with_symbols
  command = $cc $target_flags $debug_flags $source_names $in $own_flags $link_flags $build_id -o $out
rule strip
  command = $objcopy --preserve-dates --strip-all --remove-section=.comment $in $out
rule gather_symbols
  command = $dsymutil $in -o $out
rule link_module
  command = NODE_PATH=/usr/share/nodejs $cc $target_flags $in $own_flags -gsource-map -o $out >$map
rule archive
  command = $ar qcsD $out $in && $objcopy --enable-deterministic-archives --strip-debug $out
rule archive_one_object
  command = $cc $target_flags $own_flags -r -nostdlib -Wl,--build-id=none,--gc-sections,-S $in -o opkiln.o $
    && $objcopy --wildcard '--weaken-symbol=_Z*' --remove-section=.group '--remove-section=.gnu.lto_*' opkiln.o $
    && $objcopy --wildcard '--keep-global-symbol=opkiln_*' --strip-unneeded opkiln.o && $ar qcsD $out opkiln.o
rule copy
  command = cp $in $out
rule compile_java
  command = javac -J-Xmx256m -J-XX:+UseSerialGC -J-XX:-UsePerfData -J-XX:TieredStopAtLevel=1 --release 8 $
    -Xlint:-options -g:none -implicit:none -sourcepath $sources/java -d out/classes $sources/java/dev/opkiln/*.java

)";

// As words of the shell, in a Ninja file.
std::string quoted(const Words& words) {
  std::string result;
  for (const std::string& word : words) {
    result += " '";
    for (const char letter : word)
      result += letter == '\'' ? "'\\''" : letter == '$' ? "$$" : std::string{letter};
    result += "'";
  }
  return result;
}

// Each operator's source sees only its own part of the selection.
Files slices_of(const Selection& selection) {
  std::map<std::string, Selection> slices;
  for (const auto& [id, choice] : selection.kernels)
    slices[declared_kernels().at(id).source].kernels[id] = choice;
  Files headers = {{"runtime/registry.cc", selection_header(selection)},
                   {"passes/pipeline.cc", optimization_lines(selection)}};
  for (const auto& [source, slice] : slices) headers[source] = kernel_lines(slice.kernels);
  return headers;
}

// A build ID is the start of the build's key, and then digits that tell its libraries apart.
constexpr size_t kKeyDigits = 24, kPathDigits = 8;

constexpr const char* kDropInSymbols = "drop_in.map";

// Until 1.19, ONNX Runtime's soname had its whole version.
std::string soversion_of(const std::string& ort_version) {
  return !ort_version.empty() && std::stoi(ort_version.substr(2)) < 19 ? ort_version : "1";
}

std::set<std::string> conditions_of(const Target& target, const Selection& selection) {
  std::set<std::string> conditions = target.traits;
  if (selection.is_small()) conditions.insert("small");
  if (selection.has_custom_operators) conditions.insert("custom_operators");
  return conditions;
}

// The Ninja file for one toolchain.
class Steps {
 public:
  Steps(const Target& target, const BuildSources& sources, const Selection& selection, std::string results,
        const std::string& ort_version = "")
      : target_(target),
        sources_(sources),
        work_(work_folder(target)),
        results_(std::move(results)),
        about_(
            target.format, conditions_of(target, selection),
            {{"root", {"../../sources"}},
             {"out", {results_}},
             {"map", {work_ + kMapFile}},
             {"drop_in_soversion", {soversion_of(ort_version)}},
             {"drop_in_symbols", {ort_version.empty() ? "../../sources/cmake/exports.map" : kDropInSymbols}},
             {"definitions", {results_ + "/lib/opkiln.def"}}}),
        library_(results_ + "/" + about_.word("library")),
        ort_version_(ort_version) {
    if (const std::string source = about_.word("stand_in_source"); !source.empty()) {
      stand_in_ = " " + work_ + "stand_in.so";
      add(stand_in_, "link", " $sources/" + source, " -shared" + setting("stand_in_flags"));
    }
  }

  void link_library() {
    const std::string inputs = with_core(sources_.c_api);
    if (target_.format == ObjectFormat::kWasm) {
      return add(symbols_of(library_), "link_module", inputs + objects(about_.words("module_sources")),
                 setting("library_naming"));
    }
    link_shared("library", inputs);
    if (target_.format == ObjectFormat::kMachO) {
      add(work_ + kMapFile, "copy", " " + unstripped(library_), "");
    } else if (!about_.words("map_flags").empty()) {
      add(work_ + "mapped.so", "link", inputs, " -shared" + setting("link_flags") + setting("map_flags"));
    }
  }

  void archive(const Selection& selection) {
    const std::string file = results_ + "/lib/libopkiln.a", inputs = with_core(sources_.c_api);
    if (target_.format != ObjectFormat::kElf) return add(file, "archive", inputs, "");
    Words flags = target_.link_flags;
    std::erase_if(flags, [](const std::string& flag) { return !flag.starts_with("-fuse-ld="); });
    for (const std::string& name : api_functions(selection)) flags.push_back("-Wl,-u," + name);
    add(file, "archive_one_object", inputs, quoted(flags) + setting("plain_link_flags"));
  }

  void link_runner() {
    add(results_ + "/" + about_.word("runner"), "link",
        objects(sources_.runner) + os_objects() + " " + library_ + stand_in_,
        flags_for("runner") + setting("strip_flags"));
  }

  void link_drop_in() {
    link_shared("drop_in", with_core(sources_.drop_in));
    if (const std::string copy = about_.word("drop_in_copy"); !copy.empty()) {
      add(results_ + "/" + copy, "copy", " " + results_ + "/" + about_.word("drop_in"), "");
    }
  }

  void link_java() { link_shared("java", objects(sources_.java) + " " + library_); }

  std::string finish(const Files& slices, ExtraSet omitted) const {
    std::string text = fmt::format(
        "cxx ={}\ncc ={}\nar ={}\nobjcopy ={}\ntarget_flags ={}\nflags ={}\nlink_flags ={}\nmap = {}\n",
        quoted(target_.cxx), quoted(target_.cc), quoted(target_.ar), quoted(target_.objcopy),
        quoted(target_.flags), setting("flags"), quoted(target_.link_flags), work_ + kMapFile);
    text += fmt::format("dsymutil ={}\ndebug_flags ={}\n", quoted(target_.dsymutil), setting("debug_flags"));
    // In reverse the microkernels come early. They take longest, and would leave a core idle at the end.
    for (auto source = compiled_.rbegin(); source != compiled_.rend(); ++source) {
      text += fmt::format("build {0}{1}.o: compile $sources/{1}\n  own_flags ={2}{3}{4}\n", work_, *source,
                          setting(part_of(*source) + "_flags"), definitions_for(*source, omitted),
                          slices.contains(*source) ? " -Islices/" + *source : "");
    }
    return text + steps_;
  }

 private:
  std::string setting(const std::string& name) const { return quoted(about_.words(name)); }

  // Each goes only to the sources that heed it, so that all others are shared with other builds.
  std::string definitions_for(const std::string& source, ExtraSet omitted) const {
    if (source == "api/version.cc") return R"( '-DOPKILN_BUILD_KEY="$key"')";
    Words flags;
    if (!omitted.empty() && files_included_by({source}).contains("base/extras.h"))
      flags.push_back(fmt::format("-DOPKILN_WITHOUT={}", omitted.bits));
    if (!ort_version_.empty() && source == "onnxruntime_api/table.cc")
      flags.push_back(fmt::format("-DOPKILN_ORT_VERSION=\"{}\"", ort_version_));
    return quoted(flags);
  }

  std::string objects(const auto& sources) {
    std::string paths;
    for (const std::string& source : sources) paths += " " + work_ + *compiled_.insert(source).first + ".o";
    return paths;
  }

  std::string os_objects() { return objects(about_.words("os_sources")); }
  // In the order of a source bundle, so that both give the same library.
  std::string with_core(const SourceSet& api) { return objects(sources_.core) + os_objects() + objects(api); }

  std::string flags_for(const std::string& what) const {
    return setting("link_flags") + setting(what + "_exports") + setting(what + "_naming") +
           setting(what + "_libraries") + setting("libraries");
  }

  // Under the library's own name, and for Android in a folder for its ABI, as each platform's tools expect.
  std::string symbols_of(const std::string& library) const {
    return Path(kSymbolsFolder) / target_.android.abi / Path(library).filename();
  }
  std::string unstripped(const std::string& library) const {
    return work_ + Path(library).filename().string();
  }

  void link_shared(const std::string& what, const std::string& inputs) {
    const std::string library = results_ + "/" + about_.word(what), symbols = symbols_of(library);
    const std::string flags = " -shared" + flags_for(what);
    if (target_.format == ObjectFormat::kMachO) {
      // With symbols, the linker's UUID would depend on times and folders.
      add(library, "link", inputs, flags + setting("strip_flags"));
      add(unstripped(library), "link_with_symbols", inputs, flags);
      return add(symbols + ".dSYM", "gather_symbols", " " + unstripped(library), "");
    }
    add(symbols, "link_with_symbols", inputs + stand_in_, flags);
    steps_ += fmt::format("  build_id = -Wl,--build-id=0x${{key_start}}{}\n", build_id("", symbols));
    add(library, "strip", " " + symbols, "");
  }

  void add(const std::string& result, std::string_view rule, const std::string& inputs,
           const std::string& flags) {
    steps_ += fmt::format("build {}: {}{}\n  own_flags ={}\n", result, rule, inputs, flags);
  }

  const Target& target_;
  const BuildSources& sources_;
  const std::string work_, results_;
  const Description about_;
  const std::string library_, ort_version_;
  std::string stand_in_, steps_;
  SourceSet compiled_;
};

// What a bundle holds that no tool makes.
Files plain_files(const Selection& selection, const Target& target, Api api) {
  Files files;
  files[fmt::format("include/{}", kHeader)] = selection_header(selection);
  if (target.format == ObjectFormat::kWasm) {
    const Description about(target.format, conditions_of(target, selection));
    const auto copy = [&](const std::string& list, const std::string& from, const std::string& to) {
      for (const std::string& name : about.words(list)) files[to + name] = kernel_sources().at(from + name);
    };
    copy("lib_scripts", "web/", "lib/");
    copy("bin_scripts", "web/bin/", "bin/");
    if (api == Api::kOnnxRuntime) copy("drop_in_scripts", "web/", "lib/");
  } else {
    files.merge(api_headers(selection));
  }
  if (target.format == ObjectFormat::kPe) files["lib/opkiln.def"] = module_definition(selection);
  return files;
}

}  // namespace

Files recipe(const Selection& selection, const Target& target, const Variant& variant) {
  const BuildSources sources(selection);
  const Files slices = slices_of(selection);
  Files files = {{"build.ninja", std::string(kRules)}};
  for (auto& [path, content] : plain_files(selection, target, variant.api))
    files["out/" + path] = std::move(content);
  for (const auto& [source, header] : slices) files[fmt::format("slices/{}/{}", source, kHeader)] = header;
  const auto include = [&](const std::string& name, const Steps& steps) {
    files[name + ".steps"] = steps.finish(slices, selection.omitted);
    files["build.ninja"] += "subninja " + name + ".steps\n";
  };

  if (!target.abis.empty()) {
    files["build.ninja"] += "build out/classes/dev/opkiln/Session.class: compile_java\n";
    for (const Target& abi : target.abis) {
      Steps steps(abi, sources, selection, "out/" + abi.android.abi);
      steps.link_library();
      steps.link_java();
      include(abi.name, steps);
    }
    return files;
  }

  if (!variant.ort_version.empty())
    files[kDropInSymbols] = fmt::format("VERS_{} {{ global: Ort*; local: *; }};\n", variant.ort_version);
  Steps steps(target, sources, selection, "out", variant.ort_version);
  steps.link_library();
  if (target.format != ObjectFormat::kWasm) {
    steps.archive(selection);
    steps.link_runner();
    if (variant.api == Api::kOnnxRuntime) steps.link_drop_in();
  }
  include(target.name, steps);
  return files;
}

Files key_file(const std::string& key) {
  return {{"key.ninja", fmt::format("key = {}\nkey_start = {}\n", key, key.substr(0, kKeyDigits))}};
}

std::string build_id(const std::string& key, const std::string& symbols) {
  return key.substr(0, kKeyDigits) + sha256(symbols).substr(0, kPathDigits);
}

Words library_files(const Target& target) {
  const std::string file = Description(target.format, {}).word("library");
  Words files;
  for (const Target& abi : target.abis) files.push_back(abi.android.abi + "/" + file);
  return files.empty() ? Words{file} : files;
}

std::string work_folder(const Target& target) {
  return target.abis.empty() ? "for-" + target.name + "/" : work_folder(target.abis.front());
}

}  // namespace opkiln
