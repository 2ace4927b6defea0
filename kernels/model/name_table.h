#pragma once

#include <cstdint>

#include "base/arena.h"

namespace opkiln::model {

// A hash table from (space, name) to a number other than 0. It borrows the names.
class NameTable {
 public:
  explicit NameTable(Arena& arena) : arena_(arena) {}

  // 0 if there is no such entry.
  uint32_t find(uint32_t space, std::string_view name) const;

  // The entry's number, which is 0 if it is new and must then be set. Valid until the next call.
  uint32_t& at(uint32_t space, std::string_view name);

 private:
  struct Entry {
    const char* name;
    uint32_t size, space, hash, number;
  };

  uint32_t hash(uint32_t space, std::string_view name) const;
  Entry& probe(uint32_t hash, uint32_t space, std::string_view name) const;

  Arena& arena_;
  std::span<Entry> entries_;  // A power of two of them, at most half in use.
  size_t used_ = 0;
};

}  // namespace opkiln::model
