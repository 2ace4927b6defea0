// As much of ELF, PE and Mach-O as sizes and symbols need. The files are those of our own links.
#include <elf.h>

#include <algorithm>

#include "server/base/error.h"
#include "server/libraries/library_file.h"

namespace opkiln {
namespace {

template <class T>
T read_at(std::string_view file, size_t offset) {
  T value{};
  file.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

template <class Header, class Section>
size_t elf_contents(std::string_view file) {
  const auto header = read_at<Header>(file, 0);
  size_t bytes = 0;
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = read_at<Section>(file, header.e_shoff + i * header.e_shentsize);
    if (section.sh_type != SHT_NOBITS) bytes += section.sh_size;
  }
  return bytes;
}

size_t pe_contents(std::string_view file) {
  struct Header {
    uint32_t signature;
    uint16_t machine, section_count;
    uint32_t time, symbols, symbol_count;
    uint16_t optional_bytes, characteristics;
  };
  struct Section {
    char name[8];
    uint32_t bytes, address, file_bytes, rest[5];
  };
  constexpr size_t kHeaderPointer = 0x3c;
  const size_t start = read_at<uint32_t>(file, kHeaderPointer);
  const auto header = read_at<Header>(file, start);
  size_t bytes = 0;
  for (size_t i = 0; i < header.section_count; ++i) {
    const auto section =
        read_at<Section>(file, start + sizeof header + header.optional_bytes + i * sizeof(Section));
    bytes += std::min(section.bytes, section.file_bytes);
  }
  return bytes;
}

class MachO {
 public:
  struct Section {
    char name[16], segment[16];
    uint64_t address, bytes;
    uint32_t offset, rest[7];  // What the loader fills with zeros has no offset.
  };
  struct Symbol {
    uint64_t address;
    std::string_view name;
    size_t section;

    auto operator<=>(const Symbol&) const = default;
  };

  explicit MachO(std::string_view file) : file_(file) {
    constexpr size_t kCommandCount = 16, kFirstCommand = 32;
    constexpr uint32_t kSymbolTable = 0x2, kSegment = 0x19, kUuid = 0x1b;
    size_t at = kFirstCommand;
    for (auto left = read_at<uint32_t>(file, kCommandCount); left > 0; --left) {
      const auto command = read_at<Command>(file, at);
      if (command.kind == kSegment) read_segment(at);
      if (command.kind == kSymbolTable) read_symbols(at);
      if (command.kind == kUuid) uuid = file.substr(at + sizeof command, command.bytes - sizeof command);
      at += command.bytes;
    }
  }

  std::vector<Section> sections;
  std::vector<Symbol> symbols;  // Those that it defines, by address.
  size_t contents = 0;
  std::string_view uuid;

 private:
  struct Command {
    uint32_t kind, bytes;
  };

  void read_segment(size_t at) {
    struct Segment {
      Command command;
      char name[16];
      uint64_t address, bytes, offset, file_bytes;
      uint32_t protections[2], section_count, flags;
    };
    const auto segment = read_at<Segment>(file_, at);
    if (segment.section_count == 0) contents += segment.file_bytes;  // The loader's tables.
    for (size_t i = 0; i < segment.section_count; ++i) {
      sections.push_back(read_at<Section>(file_, at + sizeof segment + i * sizeof(Section)));
      if (sections.back().offset != 0) contents += sections.back().bytes;
    }
  }

  void read_symbols(size_t at) {
    struct Table {
      Command command;
      uint32_t entries, count, names;
    };
    struct Entry {
      uint32_t name;
      uint8_t type, section;
      uint16_t flags;
      uint64_t address;
    };
    constexpr uint8_t kDebugAndKind = 0xee, kInSection = 0x0e;
    const auto table = read_at<Table>(file_, at);
    for (size_t i = 0; i < table.count; ++i) {
      const auto entry = read_at<Entry>(file_, table.entries + i * sizeof(Entry));
      if ((entry.type & kDebugAndKind) != kInSection) continue;
      const std::string_view rest = file_.substr(table.names + entry.name);
      symbols.push_back({entry.address, rest.substr(0, rest.find('\0')), entry.section - size_t{1}});
    }
    std::sort(symbols.begin(), symbols.end());
  }

  std::string_view file_;
};

}  // namespace

std::string_view uuid_of(std::string_view file) {
  const std::string_view uuid = MachO(file).uuid;
  if (uuid.empty()) throw Error(Error::Kind::kInternal, "a Mach-O file has no UUID");
  return uuid;
}

size_t padding_of(ObjectFormat format, std::string_view library) {
  switch (format) {
    case ObjectFormat::kElf:
      return library.size() - (library.at(EI_CLASS) == ELFCLASS64
                                   ? elf_contents<Elf64_Ehdr, Elf64_Shdr>(library)
                                   : elf_contents<Elf32_Ehdr, Elf32_Shdr>(library));
    case ObjectFormat::kMachO: return library.size() - MachO(library).contents;
    case ObjectFormat::kPe: return library.size() - pe_contents(library);
    case ObjectFormat::kWasm: break;
  }
  return 0;
}

std::vector<Piece> pieces_by_symbols(std::string_view library, const Files& objects) {
  std::map<std::string_view, std::string> sources;
  for (const auto& [source, object] : objects) {
    for (const MachO::Symbol& symbol : MachO(object).symbols) sources.emplace(symbol.name, source);
  }
  const MachO linked(library);
  std::vector<Piece> pieces;
  for (size_t i = 0; i < linked.symbols.size(); ++i) {
    const MachO::Symbol& symbol = linked.symbols[i];
    const MachO::Section& section = linked.sections.at(symbol.section);
    uint64_t end = section.address + section.bytes;
    if (i + 1 < linked.symbols.size()) end = std::min(end, linked.symbols[i + 1].address);
    if (section.offset == 0 || !sources.contains(symbol.name)) continue;
    pieces.push_back(
        {std::string(symbol.name), sources[symbol.name], static_cast<int64_t>(end - symbol.address)});
  }
  return pieces;
}

}  // namespace opkiln
