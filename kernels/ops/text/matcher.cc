#include "ops/text/matcher.h"

#include <algorithm>
#include <utility>

#include "ops/text/class_table.h"
#include "ops/text/unicode.h"

namespace opkiln {
namespace {

using enum Regex::Instruction::Kind;

bool is_word(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

bool holds(Regex::Instruction::Kind assertion, std::string_view text, size_t position) {
  const bool starts = position == 0, ends = position == text.size();
  switch (assertion) {
    case kTextStart: return starts;
    case kTextEnd: return ends;
    case kLineStart: return starts || text[position - 1] == '\n';
    case kLineEnd: return ends || text[position] == '\n';
    default:
      return ((!starts && is_word(text[position - 1])) != (!ends && is_word(text[position]))) ==
             (assertion == kWordEdge);
  }
}

bool accepts(const Regex::Instruction& instruction, Matcher::Membership is_in, char32_t character) {
  const auto in_some_case = [&](const auto& has) {
    return has(character) ||
           (instruction.ignores_case && (has(to_lower(character)) || has(to_upper(character))));
  };
  bool found = in_some_case([&](char32_t wanted) {
    return std::ranges::any_of(instruction.ranges, [&](Regex::Range range) {
      return wanted >= range.first && wanted <= range.last;
    });
  });
  for (const Regex::UnicodeClass& named : instruction.classes)
    found = found || named.is_negated != in_some_case([&](char32_t wanted) { return is_in(named, wanted); });
  return instruction.is_negated != found;
}

}  // namespace

bool is_in_unicode_class(const Regex::UnicodeClass& named, char32_t character) {
  const auto value_in = [&](std::span<const uint32_t> runs) {
    return std::ranges::upper_bound(runs, character << 8 | 0xff)[-1] & 0xff;
  };
  return named.script != 0 ? value_in(kScriptRuns) == named.script
                           : (named.categories >> value_in(kCategoryRuns) & 1) != 0;
}

Matcher::Matcher(const Regex& regex, Membership is_in, Arena& arena)
    : program_(regex.program),
      is_in_(is_in),
      current_(arena.array<Path>(program_.size()).data()),
      next_(arena.array<Path>(program_.size()).data()),
      stack_(arena.array<int32_t>(program_.size() + 1).data()),
      visited_(arena.array<uint64_t>(program_.size()).data()) {}

bool Matcher::matches_all(std::string_view text) {
  const std::optional<std::string_view> match = search(text, 0, 0);
  return match && match->size() == text.size();
}

// Adds all that a path reaches without taking a character.
void Matcher::follow(Path path, std::string_view text, size_t position) {
  int32_t* top = stack_;
  for (*top++ = path.at; top != stack_;) {
    const int32_t at = *--top;
    if (std::exchange(visited_[at], round_) == round_) continue;
    const Regex::Instruction& instruction = program_[at];
    if (instruction.kind == kCharacter || instruction.kind == kMatch) {
      next_[next_count_++] = {at, path.start};
    } else if (instruction.kind == kFork || instruction.kind == kJump) {
      *top++ = at + instruction.jump;
      if (instruction.kind == kFork) *top++ = at + 1;
    } else if (holds(instruction.kind, text, position)) {
      *top++ = at + 1;
    }
  }
}

std::optional<std::string_view> Matcher::search(std::string_view text, size_t from, size_t last_start) {
  std::optional<std::string_view> match;
  next_count_ = 0;
  ++round_;
  for (size_t position = from;;) {
    if (!match && position <= last_start) follow({0, position}, text, position);
    std::swap(current_, next_);
    const std::span<const Path> paths(current_, std::exchange(next_count_, 0));
    ++round_;
    std::string_view rest(text.data() + position, text.size() - position);
    const bool ends = rest.empty();
    const char32_t character = ends ? 0 : take_character(rest);
    const size_t after = text.size() - rest.size();
    for (const Path path : paths) {
      if (match && text.data() + path.start > match->data()) break;
      if (program_[path.at].kind == kMatch) {
        match = {text.data() + path.start, position - path.start};
      } else if (!ends && accepts(program_[path.at], is_in_, character)) {
        follow({path.at + 1, path.start}, text, after);
      }
    }
    if (ends || (next_count_ == 0 && (match || after > last_start))) return match;
    position = after;
  }
}

}  // namespace opkiln
