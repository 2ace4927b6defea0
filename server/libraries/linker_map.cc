// Attributes a library's bytes to its kernels, from the map of GNU ld or lld.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "declarations/declarations.h"
#include "server/libraries/recipe.h"
#include "server/libraries/sources.h"

namespace opkiln {
namespace {

struct Section {
  std::string name, source;
  int64_t bytes;
};

bool takes_room(const std::string& section) {
  return section.starts_with(".text") || section.starts_with(".rodata") || section.starts_with(".data");
}

// GNU ld lists each input section that was kept as "name address size object".
std::vector<Section> gnu_sections(std::string_view memory_map) {
  std::istringstream in{std::string(memory_map)};
  std::vector<Section> sections;
  for (std::string name, address, size, word; in >> word;
       name = std::exchange(address, std::exchange(size, word))) {
    if (takes_room(name) && size.starts_with("0x") && word.ends_with(".cc.o")) {
      sections.push_back({name, word.substr(0, word.size() - 2), std::stoll(size, nullptr, 16)});
    }
  }
  return sections;
}

// lld has a line "address offset size ... object:(name)" for each. A WebAssembly function's name has no dot.
std::vector<Section> lld_sections(std::string_view linker_map) {
  std::istringstream in{std::string(linker_map)};
  std::vector<Section> sections;
  for (std::string line; std::getline(in, line);) {
    const size_t end = line.find(".o:(");
    if (end == std::string::npos) continue;
    const size_t start = line.rfind(' ', end) + 1;
    Section section = {line.substr(end + 4), line.substr(start, end - start)};
    std::string skipped;
    std::istringstream(line) >> skipped >> skipped >> std::hex >> section.bytes;
    if (takes_room(section.name) || !section.name.starts_with('.')) sections.push_back(std::move(section));
  }
  return sections;
}

std::vector<Section> kept_sections(std::string_view linker_map) {
  const size_t start = linker_map.find("Linker script and memory map");
  return start != std::string_view::npos ? gnu_sections(linker_map.substr(start)) : lld_sections(linker_map);
}

// With a section for each function, its name is the mangled one, in which a kernel's declaration appears.
bool mentions(const std::string& section, const std::string& id) {
  const auto has = [&](const std::string& identifier) {
    return section.find(fmt::format("{}{}", identifier.size(), identifier)) != std::string::npos;
  };
  return has("k" + id) || has(id + "Record") || has(id + "Kernel");
}

}  // namespace

std::map<std::string, int64_t> attribute_bytes(const Selection& selection, std::string_view linker_map,
                                               int64_t library_bytes) {
  const SourceSet runtime = runtime_sources(selection);
  std::map<std::string, std::vector<std::string>> users;
  for (const auto& [id, choice] : selection.kernels) {
    for (const std::string& source : sources_for({declared_kernels().at(id).source})) {
      if (!runtime.contains(source)) users[source].push_back(id);
    }
  }
  std::map<std::string, int64_t> bytes;
  int64_t linked = 0;
  for (const Section& section : kept_sections(linker_map)) {
    linked += section.bytes;
    const std::vector<std::string>& ids = users[section.source];
    const auto named = std::find_if(ids.begin(), ids.end(),
                                    [&](const std::string& id) { return mentions(section.name, id); });
    if (named != ids.end()) {
      bytes[*named] += section.bytes;
    } else {
      for (const std::string& id : ids) bytes[id] += section.bytes / std::ssize(ids);
    }
  }
  if (linked > library_bytes) {
    for (auto& [id, share] : bytes) share = share * library_bytes / linked;
  }
  return bytes;
}

}  // namespace opkiln
