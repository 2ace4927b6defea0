#include "server/usage/text.h"

#include <algorithm>
#include <charconv>

#include "support/spelling.h"

namespace opkiln {
namespace {

constexpr size_t kLongestName = 256;
constexpr size_t kMostWarnings = 100;

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n\f\v";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> pieces(std::string_view text, char separator) {
  std::vector<std::string_view> found;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (const auto piece = trimmed(text.substr(start, end - start)); !piece.empty()) found.push_back(piece);
    start = end + 1;
  }
  return found;
}

bool has_word(std::string_view list, std::string_view word) {
  for (size_t at = list.find(word); !word.empty() && at != std::string_view::npos;
       at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::optional<int> parse_int(std::string_view text, int base) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string shown(std::string_view name) {
  return shortened(printable(name.substr(0, 2 * kLongestName)), kLongestName);
}

std::string suggestion(std::string_view name, std::span<const std::string> candidates) {
  const std::string nearest = nearest_name(name, candidates);
  return nearest.empty() ? "" : concat("; did you mean '", nearest, "'?");
}

bool room_for_warning(std::vector<std::string>& warnings) {
  if (warnings.size() == kMostWarnings) warnings.emplace_back("further warnings are left out");
  return warnings.size() < kMostWarnings;
}

}  // namespace opkiln
