#pragma once

#include <optional>

#include "ops/text/regex.h"

namespace opkiln {

// Whatever calls this links 20 KB of tables. It ignores the negation.
bool is_in_unicode_class(const Regex::UnicodeClass& named, char32_t character);

// Runs a Regex on texts, for one thread. A text that is not UTF-8 calls `fail`.
class Matcher {
 public:
  // `is_in` may be null if the regex has no Unicode classes.
  using Membership = bool (*)(const Regex::UnicodeClass&, char32_t);
  Matcher(const Regex& regex, Membership is_in, Arena& arena);

  // The longest of the leftmost matches that start at `from` or later.
  std::optional<std::string_view> find(std::string_view text, size_t from) {
    return search(text, from, text.size());
  }
  bool matches_all(std::string_view text);

 private:
  // A way through the program that is still alive.
  struct Path {
    int32_t at;
    size_t start;
  };

  std::optional<std::string_view> search(std::string_view text, size_t from, size_t last_start);
  void follow(Path path, std::string_view text, size_t position);

  std::span<const Regex::Instruction> program_;
  Membership is_in_;
  Path *current_, *next_;  // In the order of their starts.
  size_t next_count_ = 0;
  int32_t* stack_;
  uint64_t* visited_;  // By instruction: the last round that reached it.
  uint64_t round_ = 0;
};

}  // namespace opkiln
