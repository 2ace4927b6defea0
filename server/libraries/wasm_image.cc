// The optimiser cuts a WebAssembly module's data into segments at each run of zeros, and so through records.
#include "server/base/error.h"
#include "server/libraries/library_file.h"

namespace opkiln {
namespace {

constexpr std::string_view kPreamble("\0asm\1\0\0\0", 8);
constexpr uint64_t kCustomSection = 0, kDataSection = 11, kActiveSegment = 0, kI32Const = 0x41, kEnd = 0x0b;

void expect(bool sound) {
  if (!sound) throw Error(Error::Kind::kInternal, "the data of the WebAssembly module cannot be read");
}

std::string_view take(std::string_view& rest, size_t count) {
  expect(count <= rest.size());
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

// LEB128.
uint64_t take_number(std::string_view& rest) {
  uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    expect(shift < 35);
    const auto byte = static_cast<uint8_t>(take(rest, 1).front());
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
}

}  // namespace

std::string without_custom_sections(std::string_view module) {
  std::string kept(take(module, kPreamble.size()));
  while (!module.empty()) {
    const char* start = module.data();
    const uint64_t id = take_number(module);
    take(module, take_number(module));
    if (id != kCustomSection) kept.append(start, module.data());
  }
  return kept;
}

std::string build_id_section(std::string_view id) {
  const auto counted = [](std::string_view bytes) {
    return static_cast<char>(bytes.size()) + std::string(bytes);
  };
  return static_cast<char>(kCustomSection) + counted(counted("build_id") + counted(id));
}

std::string loaded_image(std::string_view library) {
  if (!library.starts_with(kPreamble)) return std::string(library);
  std::string memory;
  for (library.remove_prefix(kPreamble.size()); !library.empty();) {
    const uint64_t id = take_number(library);
    std::string_view section = take(library, take_number(library));
    if (id != kDataSection) continue;
    for (uint64_t count = take_number(section); count > 0; --count) {
      expect(take_number(section) == kActiveSegment);
      expect(take_number(section) == kI32Const);
      const uint64_t address = take_number(section);
      expect(take_number(section) == kEnd);
      const std::string_view bytes = take(section, take_number(section));
      memory.resize(std::max(memory.size(), address + bytes.size()));
      memory.replace(address, bytes.size(), bytes);
    }
  }
  return memory.append(sizeof(KernelRecord), '\0');  // The last record's zeros are in no segment.
}

}  // namespace opkiln
