#pragma once

#include <cstdint>

namespace opkiln {

// A set of enumerators below 32. It is a literal type, so it can be a template argument.
template <class Enum>
struct EnumSet {
  struct Iterator {
    uint32_t rest;
    constexpr Enum operator*() const { return static_cast<Enum>(__builtin_ctz(rest)); }
    constexpr void operator++() { rest &= rest - 1; }
    constexpr bool operator==(const Iterator&) const = default;
  };

  uint32_t bits = 0;

  constexpr EnumSet() = default;
  constexpr EnumSet(Enum member) : bits(uint32_t{1} << static_cast<unsigned>(member)) {}
  static constexpr EnumSet from_bits(uint32_t bits) {
    EnumSet set;
    set.bits = bits;
    return set;
  }

  constexpr bool empty() const { return bits == 0; }
  constexpr int size() const { return __builtin_popcount(bits); }
  constexpr bool contains(EnumSet subset) const { return (subset.bits & ~bits) == 0; }
  constexpr Iterator begin() const { return {bits}; }
  constexpr Iterator end() const { return {0}; }

  friend constexpr EnumSet operator|(EnumSet a, EnumSet b) { return from_bits(a.bits | b.bits); }
  friend constexpr EnumSet operator&(EnumSet a, EnumSet b) { return from_bits(a.bits & b.bits); }
  friend constexpr EnumSet operator-(EnumSet a, EnumSet b) { return from_bits(a.bits & ~b.bits); }
  constexpr EnumSet& operator|=(EnumSet other) { return *this = *this | other; }
  constexpr bool operator==(const EnumSet&) const = default;
};

}  // namespace opkiln
