#include "server/libraries/parts_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "support/sha256.h"

namespace opkiln {
namespace {

using Json = nlohmann::ordered_json;

struct Project {
  const char *name, *license, *url;
};

constexpr const char *kGccRuntime = "GPL-3.0-or-later WITH GCC-exception-3.1",
                     *kLlvm = "Apache-2.0 WITH LLVM-exception";

// Their headers are among our sources, and `pattern` finds the version in `file`.
constexpr struct {
  Project project;
  const char *file, *pattern;
  bool is_in_all = true;  // Otherwise only in libraries that include the file.
} kCarried[] = {
    {{"Highway", "Apache-2.0", "https://github.com/google/highway"},
     "third_party/hwy/highway.h",
     R"(HWY_MAJOR (\d+)\s+#define HWY_MINOR (\d+)\s+#define HWY_PATCH (\d+))"},
    {{"FlatBuffers", "Apache-2.0", "https://github.com/google/flatbuffers"},
     "third_party/flatbuffers/base.h",
     R"(_MAJOR (\d+)\s+#define \w+_MINOR (\d+)\s+#define \w+_REVISION (\d+))"},
    {{"Unicode's letter cases", "Unicode-DFS-2016", "https://www.unicode.org/ucd/"},
     "ops/text/case_table.h",
     R"((\d+)\.(\d+)\.(\d+))",
     false},
    {{"Unicode's character classes", "Unicode-DFS-2016", "https://www.unicode.org/ucd/"},
     "ops/text/class_table.h",
     R"((\d+)\.(\d+)\.(\d+))",
     false},
};

// What a toolchain adds, through its headers or its static libraries. cmake/traits.txt tells which it has.
constexpr Project kOfToolchains[] = {
    {"libstdc++", kGccRuntime, "https://gcc.gnu.org/"},
    {"libgcc", kGccRuntime, "https://gcc.gnu.org/"},
    {"libc++", kLlvm, "https://libcxx.llvm.org/"},
    {"compiler-rt", kLlvm, "https://compiler-rt.llvm.org/"},
    {"mingw-w64", "ZPL-2.1", "https://www.mingw-w64.org/"},
    {"Emscripten", "MIT OR NCSA", "https://emscripten.org/"},
    {"emscripten-musl", "MIT", "https://musl.libc.org/"},
};

std::string version_in(const std::string& text, const char* pattern) {
  std::smatch numbers;
  if (!std::regex_search(text, numbers, std::regex(pattern))) return "";
  return fmt::format("{}.{}.{}", numbers.str(1), numbers.str(2), numbers.str(3));
}

void add(const Project& project, const std::string& version, v1::Library& library) {
  v1::Library::Component& component = *library.add_components();
  component.set_name(project.name);
  component.set_version(version);
  component.set_license(project.license);
  component.set_url(project.url);
}

Json licenses_of(const std::string& expression) {
  const bool is_one_id = expression.find(' ') == std::string::npos;
  return Json::array(
      {is_one_id ? Json{{"license", {{"id", expression}}}} : Json{{"expression", expression}}});
}

Json property(const std::string& name, const std::string& value) {
  return {{"name", "opkiln:" + name}, {"value", value}};
}

Json describe_bundle(const v1::Manifest& manifest) {
  const v1::Library& library = manifest.library();
  Json bundle = {{"type", "library"},
                 {"bom-ref", "bundle"},
                 {"name", "opkiln-" + (manifest.product().empty() ? "all-kernels" : manifest.product())}};
  if (!manifest.release().empty()) bundle["version"] = manifest.release();
  if (!library.key().empty())
    bundle["properties"] = {property("target", library.target()), property("build-key", library.key())};
  return bundle;
}

// Of version 8, whose bits are its maker's to choose.
std::string uuid_from(const std::string& digest) {
  return fmt::format("urn:uuid:{}-{}-8{}-8{}-{}", digest.substr(0, 8), digest.substr(8, 4),
                     digest.substr(12, 3), digest.substr(15, 3), digest.substr(18, 12));
}

}  // namespace

void add_components(const Selection& selection, const Target* target, v1::Library& library, Files& files) {
  const std::set<std::string> used = files_included_by(BuildSources(selection).core);
  for (const auto& [project, file, pattern, is_in_all] : kCarried) {
    if (is_in_all || target == nullptr || used.contains(file))
      add(project, version_in(kernel_sources().at(file), pattern), library);
  }
  for (const Project& project : kOfToolchains) {
    if (target != nullptr && target->runtimes.contains(project.name))
      add(project, target->runtimes.at(project.name), library);
  }
  std::string notice = kernel_sources().at("cmake/notice.txt");
  for (const v1::Library::Component& it : library.components())
    notice += fmt::format("\n{} {}\n  {}\n  {}\n", it.name(), it.version(), it.license(), it.url());
  files["licenses/NOTICE.txt"] = std::move(notice);
  files["licenses/Apache-2.0.txt"] = kernel_sources().at("licenses/Apache-2.0");
}

std::string bill_of_materials(const v1::Manifest& manifest) {
  Json components = Json::array(), tools = Json::array(), used = Json::array();
  components.push_back({{"type", "library"},
                        {"bom-ref", "opkiln"},
                        {"name", "opkiln"},
                        {"version", manifest.opkiln_version()}});
  for (const v1::Library::Component& it : manifest.library().components()) {
    used.push_back(it.name());
    components.push_back({{"type", "library"},
                          {"bom-ref", it.name()},
                          {"name", it.name()},
                          {"version", it.version()},
                          {"licenses", licenses_of(it.license())},
                          {"externalReferences", Json::array({{{"type", "website"}, {"url", it.url()}}})}});
  }
  for (const v1::Manifest::File& file : manifest.files()) {
    components.push_back({{"type", "file"},
                          {"name", file.path()},
                          {"hashes", Json::array({{{"alg", "SHA-256"}, {"content", file.digest()}}})}});
  }
  tools.push_back(
      {{"type", "application"}, {"name", "opkiln-server"}, {"version", manifest.opkiln_version()}});
  const auto& toolchain = manifest.library().toolchain();
  for (const std::string& tool : std::set(toolchain.begin(), toolchain.end())) {
    if (tool.find(' ') != std::string::npos)  // The triple is no tool.
      tools.push_back({{"type", "application"}, {"name", tool}});
  }
  Json bill = {{"bomFormat", "CycloneDX"},
               {"specVersion", "1.6"},
               {"serialNumber", ""},
               {"version", 1},
               {"metadata", {{"component", describe_bundle(manifest)}, {"tools", {{"components", tools}}}}},
               {"components", components},
               {"dependencies", Json::array({{{"ref", "bundle"}, {"dependsOn", Json::array({"opkiln"})}},
                                             {{"ref", "opkiln"}, {"dependsOn", used}}})}};
  bill["serialNumber"] = uuid_from(sha256(bill.dump()));
  return bill.dump(2) + '\n';
}

}  // namespace opkiln
