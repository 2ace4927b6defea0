// Regular expressions in RE2's syntax, but for \C and \Q. One is compiled to a Thompson automaton, so a
// match takes time in proportion to the text.
#pragma once

#include <span>
#include <string_view>

#include "base/arena.h"

namespace opkiln {

struct Regex {
  struct Range {
    char32_t first, last;
  };

  // What \p names: a script, or without one the general categories with these bits; see class_table.h.
  struct UnicodeClass {
    uint32_t categories;
    uint8_t script;
    bool is_negated;
  };

  struct Instruction {
    enum Kind : uint8_t {
      kCharacter,
      kFork,
      kJump,
      kMatch,
      kTextStart,
      kTextEnd,
      kLineStart,
      kLineEnd,
      kWordEdge,
      kNoWordEdge,
    };

    Kind kind;
    bool is_negated, ignores_case;
    int32_t jump;  // From this instruction. A fork goes on to the next as well.
    std::span<const Range> ranges;
    std::span<const UnicodeClass> classes;
  };

  // Calls `fail`, with a phrase as a Verdict wants it, on a pattern that is malformed or beyond the subset.
  static Regex compile(std::string_view pattern, Arena& arena);

  std::span<const Instruction> program;
  bool has_unicode_classes;
};

}  // namespace opkiln
