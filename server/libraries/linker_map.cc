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

const char* runtime_part_of(std::string_view source) {
  constexpr std::pair<std::string_view, const char*> kTitles[] = {{"model/onnx_", "reading .onnx files"},
                                                                  {"model/ort_", "reading .ort files"},
                                                                  {"model/", "the graph"},
                                                                  {"api/", "the C API"},
                                                                  {"selection/", "checking nodes"},
                                                                  {"runtime/admission", "checking nodes"},
                                                                  {"runtime/rewriter", "finding patterns"},
                                                                  {"runtime/weights", "weights"},
                                                                  {"runtime/recorder_weights", "weights"},
                                                                  {"runtime/model_files", "weights"},
                                                                  {"runtime/", "planning"},
                                                                  {"custom/", "custom operators"},
                                                                  {"passes/", "planning"},
                                                                  {"simd/", "copying tensors"},
                                                                  {"types/", "element types"}};
  for (const auto& [start, title] : kTitles) {
    if (source.starts_with(start)) return title;
  }
  return "threads, memory and errors";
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

Owners attribute_bytes(const Selection& selection, const std::vector<Piece>& pieces, int64_t library_bytes) {
  const SourceSet runtime = BuildSources(selection).runtime;
  std::map<std::string, std::vector<std::string>> kernels_of, fast_paths_of;  // By source.
  for (const auto& [id, choice] : selection.kernels) {
    for (const std::string& source : sources_for({declared_kernels().at(id).source})) {
      if (!runtime.contains(source)) kernels_of[source].push_back(id);
    }
  }
  for (const DeclaredOptimization* optimization : optimizations_of(selection)) {
    for (const std::string& source : sources_for({optimization->source})) {
      if (!runtime.contains(source)) fast_paths_of[source].push_back(optimization->title);
    }
  }

  Owners owners;
  int64_t linked = 0;
  for (const Piece& section : pieces) {
    linked += section.bytes;
    const std::vector<std::string>&ids = kernels_of[section.source], &titles = fast_paths_of[section.source];
    const auto named =
        std::ranges::find_if(ids, [&](const std::string& id) { return mentions(section.name, id); });
    if (named != ids.end()) {
      owners.kernels[*named] += section.bytes;
    } else if (!ids.empty()) {
      for (const std::string& id : ids) owners.kernels[id] += section.bytes / std::ssize(ids);
    } else if (!titles.empty()) {
      for (const std::string& title : titles) owners.fast_paths[title] += section.bytes / std::ssize(titles);
    } else {
      owners.runtime[runtime_part_of(section.source)] += section.bytes;
    }
  }
  for (auto* shares : {&owners.kernels, &owners.fast_paths, &owners.runtime}) {
    for (auto& [owner, share] : *shares)
      share = linked > library_bytes ? share * library_bytes / linked : share;
  }
  return owners;
}

}  // namespace opkiln
