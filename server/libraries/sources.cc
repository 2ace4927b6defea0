#include "server/libraries/sources.h"

#include "declarations/declarations.h"
#include "server/base/embedded.h"

asm(".pushsection .rodata\nopkiln_embedded_files:\n"
#include "embedded_files.inc"
    ".byte 0\n.popsection");
extern "C" const char opkiln_embedded_files[];

namespace opkiln {
namespace {

void visit(const std::string& path, std::set<std::string>& seen) {
  const auto file = kernel_sources().find(path);
  if (file == kernel_sources().end() || !seen.insert(path).second) return;
  if (path.ends_with(".h")) visit(path.substr(0, path.size() - 1) + "cc", seen);
  constexpr std::string_view kInclude = "#include \"";
  const std::string& text = file->second;
  for (size_t at = 0; (at = text.find(kInclude, at)) != std::string::npos;) {
    at += kInclude.size();
    visit(text.substr(at, text.find('"', at) - at), seen);
  }
}

}  // namespace

const Files& kernel_sources() {
  static const Files files = unpack_embedded(opkiln_embedded_files);
  return files;
}

SourceSet sources_for(const SourceSet& roots) {
  std::set<std::string> seen;
  for (const std::string& root : roots) visit(root, seen);
  std::erase_if(seen, [](const std::string& path) { return !path.ends_with(".cc"); });
  return seen;
}

SourceSet runtime_sources(const Selection& selection) {
  SourceSet roots = {"api/c_api.cc", "os/posix.cc", "runtime/program_layout.cc"};
  if (selection.reads_onnx) roots.insert("model/onnx_reader.cc");
  if (selection.reads_ort) roots.insert("model/ort_reader.cc");
  return sources_for(roots);
}

SourceSet library_sources(const Selection& selection) {
  SourceSet roots = runtime_sources(selection);
  for (const auto& [id, choice] : selection.kernels) roots.insert(declared_kernels().at(id).source);
  return sources_for(roots);
}

SourceSet runner_sources() {
  return sources_for({"tools/opkiln_run.cc", "os/posix.cc", "model/onnx_reader.cc"});
}

SourceSet drop_in_sources() {
  return sources_for({"onnxruntime_api/sessions.cc", "onnxruntime_api/strings.cc"});
}

Files licences() {
  return {{"licenses/NOTICE.txt", kernel_sources().at("cmake/notice.txt")},
          {"licenses/Apache-2.0.txt", kernel_sources().at("licenses/Apache-2.0")}};
}

}  // namespace opkiln
