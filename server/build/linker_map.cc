// Attributes a library's bytes to its kernels, from GNU ld's map.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "server/build/declarations.h"
#include "server/build/recipe.h"
#include "server/build/sources.h"

namespace opkiln {
namespace {

struct Section {
  std::string name, source;
  int64_t bytes;
};

// The map lists each input section that was kept as "name address size object".
std::vector<Section> kept_sections(std::string_view linker_map) {
  const size_t start = std::min(linker_map.find("Linker script and memory map"), linker_map.size());
  std::istringstream in{std::string(linker_map.substr(start))};
  std::vector<Section> sections;
  for (std::string name, address, size, word; in >> word;
       name = std::exchange(address, std::exchange(size, word))) {
    const bool in_file =
        name.starts_with(".text") || name.starts_with(".rodata") || name.starts_with(".data");
    if (in_file && size.starts_with("0x") && word.ends_with(".cc.o")) {
      sections.push_back({name, word.substr(0, word.size() - 2), std::stoll(size, nullptr, 16)});
    }
  }
  return sections;
}

// With a section for each function, its name is the mangled one, in which a kernel's declaration appears.
bool mentions(const std::string& section, const std::string& id) {
  const auto has = [&](const std::string& identifier) {
    return section.find(fmt::format("{}{}", identifier.size(), identifier)) != std::string::npos;
  };
  return has("k" + id) || has(id + "Record") || has(id + "Kernel");
}

}  // namespace

std::map<std::string, int64_t> attribute_bytes(const Selection& selection, std::string_view linker_map) {
  const SourceSet runtime = runtime_sources(selection);
  std::map<std::string, std::vector<std::string>> users;
  for (const auto& [id, choice] : selection.kernels) {
    for (const std::string& source : sources_for({declared_kernels().at(id).source})) {
      if (!runtime.contains(source)) users[source].push_back(id);
    }
  }
  std::map<std::string, int64_t> bytes;
  for (const Section& section : kept_sections(linker_map)) {
    const std::vector<std::string>& ids = users[section.source];
    const auto named = std::find_if(ids.begin(), ids.end(),
                                    [&](const std::string& id) { return mentions(section.name, id); });
    if (named != ids.end()) {
      bytes[*named] += section.bytes;
    } else {
      for (const std::string& id : ids) bytes[id] += section.bytes / std::ssize(ids);
    }
  }
  return bytes;
}

}  // namespace opkiln
