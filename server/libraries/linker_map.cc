// Attributes a library's bytes to its kernels, from the map of GNU ld or lld.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "declarations/declarations.h"
#include "server/libraries/library_file.h"

namespace opkiln {
namespace {

bool takes_room(const std::string& section) {
  return section.starts_with(".text") || section.starts_with(".rodata") || section.starts_with(".rdata") ||
         section.starts_with(".data");
}

// GNU ld lists each input section that was kept as "name address size object".
std::vector<Piece> gnu_sections(std::string_view memory_map) {
  std::istringstream in{std::string(memory_map)};
  std::vector<Piece> sections;
  for (std::string name, address, size, word; in >> word;
       name = std::exchange(address, std::exchange(size, word))) {
    if (takes_room(name) && size.starts_with("0x") && word.ends_with(".cc.o")) {
      sections.push_back({name, word.substr(0, word.size() - 2), std::stoll(size, nullptr, 16)});
    }
  }
  return sections;
}

// lld has a line "address offset size ... object:(name)" for each. A WebAssembly function's name has no dot.
std::vector<Piece> lld_sections(std::string_view linker_map) {
  std::istringstream in{std::string(linker_map)};
  std::vector<Piece> sections;
  for (std::string line; std::getline(in, line);) {
    const size_t end = line.find(".o:(");
    if (end == std::string::npos) continue;
    const size_t start = line.rfind(' ', end) + 1;
    Piece section = {line.substr(end + 4), line.substr(start, end - start)};
    std::string skipped;
    std::istringstream(line) >> skipped >> skipped >> std::hex >> section.bytes;
    if (takes_room(section.name) || !section.name.starts_with('.')) sections.push_back(std::move(section));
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

std::vector<Piece> pieces_in_map(std::string_view linker_map, std::string_view folder) {
  const size_t start = linker_map.find("Linker script and memory map");
  std::vector<Piece> pieces =
      start != std::string_view::npos ? gnu_sections(linker_map.substr(start)) : lld_sections(linker_map);
  for (Piece& piece : pieces) {
    if (piece.source.starts_with(folder)) piece.source.erase(0, folder.size());
  }
  return pieces;
}

std::map<std::string, int64_t> attribute_bytes(const Selection& selection, const std::vector<Piece>& pieces,
                                               int64_t library_bytes) {
  const SourceSet runtime = BuildSources(selection).runtime;
  std::map<std::string, std::vector<std::string>> users;
  for (const auto& [id, choice] : selection.kernels) {
    for (const std::string& source : sources_for({declared_kernels().at(id).source})) {
      if (!runtime.contains(source)) users[source].push_back(id);
    }
  }
  std::map<std::string, int64_t> bytes;
  int64_t linked = 0;
  for (const Piece& section : pieces) {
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
