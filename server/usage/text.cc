#include "server/usage/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

namespace opkiln {
namespace {

constexpr size_t kLongestName = 256;
constexpr size_t kMostWarnings = 100;

std::string lowered(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

// Insertions, deletions, substitutions and swaps of neighbours count one each.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), current(b.size() + 1);
  std::iota(current.begin(), current.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(current);
    current[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      current[j] =
          std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
  }
  return current.back();
}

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

std::optional<int> parse_int(std::string_view text, int base) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string shown(std::string_view name) {
  return printable(name.substr(0, kLongestName)) + (name.size() > kLongestName ? "..." : "");
}

std::string nearest_name(std::string_view name, std::span<const std::string> candidates) {
  const std::string wanted = lowered(name);
  size_t best = std::max<size_t>(wanted.size() / 3, 1) + 1;
  std::string nearest;
  for (const std::string& candidate : candidates) {
    if (wanted.size() >= candidate.size() + best || candidate.size() >= wanted.size() + best) continue;
    if (const size_t distance = edit_distance(wanted, lowered(candidate)); distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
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
