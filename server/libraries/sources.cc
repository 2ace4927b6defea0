#include "server/libraries/sources.h"

#include <fnmatch.h>

#include "declarations/declarations.h"
#include "server/base/embedded.h"

asm(".pushsection .rodata\nopkiln_embedded_files:\n"
#include "embedded_files.inc"
    ".byte 0\n.popsection");
extern "C" const char opkiln_embedded_files[];

namespace opkiln {
namespace {

enum class Follow { kHeaders, kAlsoTheirSources };

void visit(const std::string& path, std::set<std::string>& seen, Follow follow) {
  const auto file = kernel_sources().find(path);
  if (file == kernel_sources().end() || !seen.insert(path).second) return;
  if (follow == Follow::kAlsoTheirSources && path.ends_with(".h"))
    visit(path.substr(0, path.size() - 1) + "cc", seen, follow);
  constexpr std::string_view kInclude = "#include \"";
  const std::string& text = file->second;
  for (size_t at = 0; (at = text.find(kInclude, at)) != std::string::npos;) {
    at += kInclude.size();
    visit(text.substr(at, text.find('"', at) - at), seen, follow);
  }
}

std::map<std::string, std::string> parts_by_source() {
  const Description about(ObjectFormat::kElf, {});  // The parts are the same for all.
  std::map<std::string, std::string> parts;
  for (const std::string& part : about.words("parts")) {
    for (const std::string& pattern : about.words(part + "_sources")) {
      for (const auto& [path, content] : kernel_sources()) {
        if (fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0) parts.emplace(path, part);
      }
    }
  }
  return parts;
}

const std::map<std::string, std::string>& all_parts() {
  static const auto parts = parts_by_source();
  return parts;
}

SourceSet sources_of(const std::set<std::string>& parts) {
  SourceSet roots;
  for (const auto& [source, part] : all_parts()) {
    if (parts.contains(part)) roots.insert(source);
  }
  return sources_for(roots);
}

}  // namespace

const Files& kernel_sources() {
  static const Files files = unpack_embedded(opkiln_embedded_files);
  return files;
}

SourceSet sources_for(const SourceSet& roots) {
  std::set<std::string> seen;
  for (const std::string& root : roots) visit(root, seen, Follow::kAlsoTheirSources);
  std::erase_if(seen, [](const std::string& path) { return !path.ends_with(".cc"); });
  return seen;
}

std::set<std::string> files_included_by(const SourceSet& sources) {
  std::set<std::string> seen;
  for (const std::string& source : sources) visit(source, seen, Follow::kHeaders);
  return seen;
}

std::string part_of(const std::string& source) {
  const auto found = all_parts().find(source);
  return found != all_parts().end() ? found->second : "";
}

BuildSources::BuildSources(const Selection& selection)
    : runtime(sources_of({"runtime", "loading", selection.reads_onnx ? "onnx_reader" : "",
                          selection.reads_ort ? "ort_reader" : "",
                          selection.has_custom_operators ? "custom" : ""})),
      c_api(sources_of({"c_api", selection.has_custom_operators ? "custom_api" : ""})),
      drop_in(sources_of({"drop_in", selection.has_custom_operators ? "custom_drop_in" : ""})),
      java(sources_of({"java"})),
      runner(sources_of({"runner", "onnx_reader"})) {
  SourceSet roots = runtime;
  for (const auto& [id, choice] : selection.kernels) roots.insert(declared_kernels().at(id).source);
  for (const DeclaredOptimization* each : optimizations_of(selection)) roots.insert(each->source);
  core = sources_for(roots);
  for (const std::string& source : core) {
    c_api.erase(source);
    drop_in.erase(source);
  }
}

Files api_headers(const Selection& selection) {
  Files headers = {*kernel_sources().find("include/opkiln.h")};
  if (selection.has_custom_operators) headers.insert(*kernel_sources().find("include/opkiln_operators.h"));
  return headers;
}

Words api_functions(const Selection& selection) {
  Words names;
  for (const auto& [path, header] : api_headers(selection)) {
    for (size_t end = 0; (end = header.find("\nOPKILN_API ", end)) != std::string::npos;) {
      end = header.find('(', end);
      const size_t start = header.rfind(' ', end) + 1;
      names.push_back(header.substr(start, end - start));
    }
  }
  return names;
}

std::string module_definition(const Selection& selection) {
  std::string text = "LIBRARY opkiln.dll\nEXPORTS\n";
  for (const std::string& name : api_functions(selection)) text += name + '\n';
  return text;
}

}  // namespace opkiln
