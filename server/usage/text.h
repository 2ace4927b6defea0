// Small helpers for the text of tables, configs and messages.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/text.h"

namespace opkiln {

// Strings and integers, one after the other.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

template <class Strings>
std::string joined(const Strings& items) {
  return join(items, ", ");
}

std::string_view trimmed(std::string_view text);

// The trimmed pieces between separators, without the empty ones.
std::vector<std::string_view> pieces(std::string_view text, char separator);

// Whether a list with spaces between its words holds one.
bool has_word(std::string_view list, std::string_view word);

// Nothing unless all of the text is a number in range.
std::optional<int> parse_int(std::string_view text, int base = 10);

// A name from a file, fit to be stored and shown: valid UTF-8 on one line, and not endlessly long.
std::string shown(std::string_view name);

// "; did you mean 'X'?", or nothing.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

// Whether a further warning is worth composing. Where the list is cut off, it says so.
bool room_for_warning(std::vector<std::string>& warnings);

}  // namespace opkiln
