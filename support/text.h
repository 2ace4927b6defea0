#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opkiln {

template <class Strings>
std::string join(const Strings& items, std::string_view separator) {
  std::string text;
  for (std::string_view gap; const auto& item : items) {
    text.append(gap).append(item);
    gap = separator;
  }
  return text;
}

// A final separator ends the last item rather than starting an empty one, so "" has no items.
std::vector<std::string> split(std::string_view text, char separator);

// `text` as one line of valid UTF-8 that a terminal and XML take as it is. A '?' stands for each stray byte,
// and for each character that is a control, ends a line, reorders its neighbours or is no character at all.
std::string printable(std::string_view text);
// The same, with its newlines.
std::string printable_lines(std::string_view text);

// The longest start of `text` that has at most `bytes` and cuts no character in two.
std::string_view whole_characters(std::string_view text, size_t bytes);
// The same, followed by "..." if something was left out.
std::string shortened(std::string_view text, size_t bytes);
// A caller's text, printable and short enough to quote in a message.
std::string excerpt(std::string_view text);

// "1,234,567".
std::string with_commas(int64_t number);

// "1 model", "2 models".
std::string counted(int64_t count, std::string_view noun);

}  // namespace opkiln
