#include "model/name_table.h"

namespace opkiln::model {

// Seeded with an address, which a file cannot know, so that it cannot choose names that collide.
uint32_t NameTable::hash(uint32_t space, std::string_view name) const {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  uint64_t state = (reinterpret_cast<uintptr_t>(&arena_) + space) * kGoldenRatio;
  for (size_t done = 0; done < name.size();) {
    uint32_t word = static_cast<uint8_t>(name[done]);
    const bool is_whole = name.size() - done >= sizeof word;
    if (is_whole) std::memcpy(&word, name.data() + done, sizeof word);
    done += is_whole ? sizeof word : 1;
    state = (state ^ (state >> 32) ^ word) * kGoldenRatio;
  }
  return state >> 32;
}

NameTable::Entry& NameTable::probe(uint32_t hash, uint32_t space, std::string_view name) const {
  for (size_t index = hash;; ++index) {
    Entry& entry = entries_[index & (entries_.size() - 1)];
    if (entry.number == 0) return entry;
    if (entry.hash == hash && entry.space == space && std::string_view(entry.name, entry.size) == name) {
      return entry;
    }
  }
}

uint32_t NameTable::find(uint32_t space, std::string_view name) const {
  return entries_.empty() ? 0 : probe(hash(space, name), space, name).number;
}

uint32_t& NameTable::at(uint32_t space, std::string_view name) {
  if (2 * used_ >= entries_.size()) {
    const std::span<Entry> old = entries_;
    entries_ = arena_.array<Entry>(old.empty() ? 256 : 2 * old.size());
    for (const Entry& entry : old) {
      if (entry.number != 0) probe(entry.hash, entry.space, {entry.name, entry.size}) = entry;
    }
  }
  const uint32_t code = hash(space, name);
  Entry& entry = probe(code, space, name);
  if (entry.number == 0) {
    entry = {name.data(), static_cast<uint32_t>(name.size()), space, code, 0};
    ++used_;
  }
  return entry.number;
}

}  // namespace opkiln::model
