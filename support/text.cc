#include "support/text.h"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>

namespace opkiln {
namespace {

namespace utf = boost::locale::utf;
using Utf8 = utf::utf_traits<char>;

bool may_be_shown(utf::code_point character) {
  const auto within = [=](utf::code_point first, utf::code_point last) {
    return character >= first && character <= last;
  };
  const bool is_control = within(0, 0x1F) || within(0x7F, 0x9F);
  // The separators of lines and paragraphs, and the embeddings, overrides and isolates of direction.
  const bool moves_text = within(0x2028, 0x202E) || within(0x2066, 0x2069);
  const bool is_noncharacter = within(0xFDD0, 0xFDEF) || (character & 0xFFFE) == 0xFFFE;
  return !is_control && !moves_text && !is_noncharacter;
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> items;
  for (size_t start = 0; start < text.size(); start += items.back().size() + 1) {
    items.emplace_back(text.substr(start, text.find(separator, start) - start));
  }
  return items;
}

std::string printable(std::string_view text) {
  std::string line;
  line.reserve(text.size());
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    const utf::code_point character = Utf8::decode(next, text.end());
    const bool is_stray = character == utf::illegal || character == utf::incomplete;
    if (is_stray) next = start + 1;
    line += is_stray || !may_be_shown(character) ? "?" : std::string_view(start, next);
  }
  return line;
}

std::string printable_lines(std::string_view text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n") + (text.ends_with('\n') ? "\n" : "");
}

std::string_view whole_characters(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  for (int step = 1; step < Utf8::max_width && bytes > 0 && Utf8::is_trail(text[bytes]); ++step) --bytes;
  return text.substr(0, bytes);
}

std::string shortened(std::string_view text, size_t bytes) {
  return std::string(whole_characters(text, bytes)) + (text.size() > bytes ? "..." : "");
}

std::string excerpt(std::string_view text) {
  constexpr size_t kBytes = 200;
  return printable(shortened(text, kBytes));
}

std::string with_commas(int64_t number) {
  return fmt::format("{}{}", number < 0 ? "-" : "", fmt::group_digits(std::abs(number)));
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

}  // namespace opkiln
