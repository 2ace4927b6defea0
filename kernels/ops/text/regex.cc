#include "ops/text/regex.h"

#include <algorithm>

#include "base/failure.h"
#include "model/terms.h"
#include "ops/text/class_table.h"
#include "ops/text/unicode.h"

namespace opkiln {
namespace {

using Instruction = Regex::Instruction;
using Ranges = List<Regex::Range>;
using enum Instruction::Kind;

constexpr size_t kMostInstructions = 20000;
constexpr int kMostRepeats = 1000, kMostNesting = 100;
constexpr char32_t kLastCharacter = 0x10ffff;

// Classes are given by the first and last characters of their ranges, in order.
std::string_view named_class(std::string_view name) {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view kBounds[] = {"09AZaz", "AZaz", "\0\x7f"sv, "\t\t  ", "\0\x1f\x7f\x7f"sv,
                                          "09",     "!~",   "az",       " ~",     "!/:@[`{~",
                                          "\t\r  ", "AZ",   "09AZ__az", "09AFaf"};
  const int position = model::position_among(
      "alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit", name);
  require(position >= 0, "an unknown class in a pattern");
  return kBounds[position];
}

class Compiler {
 public:
  Compiler(std::string_view pattern, Arena& arena) : rest_(pattern), arena_(arena) {}

  Regex compile() {
    alternatives(0);
    require(rest_.empty(), "an unmatched ) in a pattern");
    append({kMatch});
    return {program_.span(), has_unicode_classes_};
  }

 private:
  struct Flags {
    bool ignores_case, is_multiline, dot_takes_newline;
  };

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  char32_t take() {
    require(!rest_.empty(), "a pattern that ends too early");
    return take_character(rest_);
  }

  int32_t end() const { return static_cast<int32_t>(program_.size()); }

  void append(Instruction instruction) {
    require(program_.size() < kMostInstructions, "a pattern that is too large");
    program_.push(arena_, instruction);
  }

  // Lets all from `start` on be skipped, and `more` that are yet to come.
  void fork_over(int32_t start, int32_t more) {
    append({});
    std::copy_backward(program_.begin() + start, program_.end() - 1, program_.end());
    program_[start] = {.kind = kFork, .jump = end() - start + more};
  }

  void alternatives(int depth) {
    require(depth < kMostNesting, "a pattern that is nested too deeply");
    const int32_t start = end();
    sequence(depth);
    while (skip("|")) {
      fork_over(start, 1);
      const int32_t jump = end();
      append({kJump});
      sequence(depth);
      program_[jump].jump = end() - jump;
    }
  }

  void sequence(int depth) {
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      int least = 0, most = 0;
      require(!quantifier(least, most), "a repetition of nothing in a pattern");
      const int32_t start = end();
      atom(depth);
      if (quantifier(least, most)) repeat(start, least, most);
    }
  }

  // Negative if there is none.
  int number() {
    int value = -1;
    while (!rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9') {
      value = std::min(10 * std::max(value, 0) + static_cast<int>(take() - '0'), kMostRepeats + 1);
    }
    return value;
  }

  // `most` is negative for no limit. Laziness changes no longest match.
  bool quantifier(int& least, int& most) {
    const std::string_view before = rest_;
    if (skip("*") || skip("+") || skip("?")) {
      least = before[0] == '+' ? 1 : 0;
      most = before[0] == '?' ? 1 : -1;
    } else {
      least = skip("{") ? number() : -1;
      most = skip(",") ? number() : least;
      if (least < 0 || !skip("}")) {
        rest_ = before;
        return false;
      }
      require(std::max(least, most) <= kMostRepeats && (most < 0 || least <= most),
              "a bad count in a pattern");
    }
    skip("?");
    return true;
  }

  void repeat(int32_t start, int least, int most) {
    const std::span<const Instruction> body = arena_.copy(program_.span().subspan(start));
    program_.truncate(start);
    for (int copy = 0; copy < (most < 0 ? std::max(least, 1) : most); ++copy) {
      const int32_t first = end();
      for (const Instruction& instruction : body) append(instruction);
      if (most < 0 && copy + 1 >= least) append({.kind = kFork, .jump = first - end()});
      if (copy >= least) fork_over(first, 0);
    }
  }

  void atom(int depth) {
    if (skip("(")) return group(depth);
    if (skip("^")) return append({flags_.is_multiline ? kLineStart : kTextStart});
    if (skip("$")) return append({flags_.is_multiline ? kLineEnd : kTextEnd});
    if (skip("\\A")) return append({kTextStart});
    if (skip("\\z")) return append({kTextEnd});
    if (skip("\\b")) return append({kWordEdge});
    if (skip("\\B")) return append({kNoWordEdge});
    Ranges ranges;
    classes_ = {};
    bool is_negated = false;
    if (skip(".")) {
      is_negated = true;
      if (!flags_.dot_takes_newline) ranges.push(arena_, {'\n', '\n'});
    } else if (skip("[")) {
      is_negated = skip("^");
      do {
        class_item(ranges);
      } while (!skip("]"));
    } else if (!escaped_class(ranges)) {
      const char32_t literal = character();
      ranges.push(arena_, {literal, literal});
    }
    append({kCharacter, is_negated, flags_.ignores_case, 0, ranges.span(), classes_.span()});
  }

  void group(int depth) {
    const Flags outside = flags_;
    if (rest_.starts_with("?<=") || rest_.starts_with("?<!")) fail("a lookbehind in a pattern");
    if (skip("?P<") || skip("?<")) {
      while (take() != '>') {
      }
    } else if (skip("?")) {
      for (bool value = true; !skip(":");) {
        switch (take()) {
          case ')': return;  // The flags hold to the end of the enclosing group.
          case '-': value = false; break;
          case 'i': flags_.ignores_case = value; break;
          case 'm': flags_.is_multiline = value; break;
          case 's': flags_.dot_takes_newline = value; break;
          case 'U': break;
          default: fail("an unknown kind of group in a pattern");
        }
      }
    }
    alternatives(depth + 1);
    require(skip(")"), "an unmatched ( in a pattern");
    flags_ = outside;
  }

  void add_class(Ranges& ranges, std::string_view bounds, bool is_negated) {
    char32_t next = 0;
    for (size_t i = 0; i < bounds.size(); i += 2) {
      const char32_t first = static_cast<uint8_t>(bounds[i]), last = static_cast<uint8_t>(bounds[i + 1]);
      if (!is_negated) ranges.push(arena_, {first, last});
      if (is_negated && first > next) ranges.push(arena_, {next, first - 1});
      next = last + 1;
    }
    if (is_negated) ranges.push(arena_, {next, kLastCharacter});
  }

  // After \p or \P.
  void add_unicode_class(bool is_negated) {
    std::string_view name = std::string_view(rest_.data(), rest_.empty() ? 0 : 1);
    if (skip("{")) {
      require(rest_.find('}') != std::string_view::npos, "an unmatched { in a pattern");
      is_negated ^= skip("^");
      name = model::take_until(rest_, '}');
    } else {
      take();
    }
    Regex::UnicodeClass named = {name == "Any" ? UINT32_MAX : 0,
                                 static_cast<uint8_t>(model::position_among(kScriptNames, name) + 1),
                                 is_negated};
    std::string_view categories = kCategoryNames;
    for (int bit = 1; !categories.empty() && !name.empty(); ++bit)
      named.categories |= model::take_until(categories, '|').starts_with(name) ? 1U << bit : 0;
    require(named.categories != 0 || named.script != 0, "an unknown class in a pattern");
    classes_.push(arena_, named);
    has_unicode_classes_ = true;
  }

  bool escaped_class(Ranges& ranges) {
    if (rest_.size() < 2 || rest_[0] != '\\') return false;
    const int letter = rest_[1] | 0x20;
    if (letter == 'p') {
      const bool is_negated = rest_[1] == 'P';
      rest_.remove_prefix(2);
      add_unicode_class(is_negated);
      return true;
    }
    if (letter != 'd' && letter != 's' && letter != 'w') return false;
    add_class(ranges, letter == 'd' ? "09" : letter == 's' ? "\t\n\f\r  " : "09AZ__az", letter != rest_[1]);
    rest_.remove_prefix(2);
    return true;
  }

  void class_item(Ranges& ranges) {
    if (escaped_class(ranges)) return;
    if (rest_.starts_with("[:") && rest_.find(":]", 2) != std::string_view::npos) {
      skip("[:");
      const bool is_negated = skip("^");
      add_class(ranges, named_class(model::take_until(rest_, ':')), is_negated);
      return require(skip("]"), "an unknown class in a pattern");
    }
    const char32_t first = character();
    const char32_t last = !rest_.starts_with("-]") && skip("-") ? character() : first;
    require(first <= last, "a range that runs backwards in a pattern");
    ranges.push(arena_, {first, last});
  }

  char32_t hex_digit() {
    const size_t digit = std::string_view("0123456789abcdef")
                             .find(static_cast<char>(to_lower(std::min<char32_t>(take(), 127))));
    require(digit != std::string_view::npos, "a bad \\x in a pattern");
    return digit;
  }

  char32_t character() {
    if (skip("\\x")) {
      const bool is_braced = skip("{");
      char32_t code = hex_digit();
      if (!is_braced) return 16 * code + hex_digit();
      while (code <= kLastCharacter && !skip("}")) code = 16 * code + hex_digit();
      require(code <= kLastCharacter, "a bad \\x in a pattern");
      return code;
    }
    if (!skip("\\")) return take();
    const char32_t escaped = take();
    const auto letter = static_cast<char>(escaped < 128 ? escaped : 'u');
    if (const size_t control = std::string_view("abtnvfr").find(letter);
        control != std::string_view::npos && letter != 'b')
      return '\a' + control;
    if (to_lower(escaped) != to_upper(escaped) || escaped >= 128 || (letter >= '0' && letter <= '9'))
      fail("\\%c in a pattern", letter);
    return escaped;
  }

  std::string_view rest_;
  Arena& arena_;
  List<Instruction> program_;
  List<Regex::UnicodeClass> classes_;  // Of the atom being read.
  Flags flags_ = {};
  bool has_unicode_classes_ = false;
};

}  // namespace

Regex Regex::compile(std::string_view pattern, Arena& arena) { return Compiler(pattern, arena).compile(); }

}  // namespace opkiln
