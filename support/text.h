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

// `text` as one line of valid UTF-8, with '?' for each byte that cannot stay.
std::string printable(std::string_view text);

// "1,234,567".
std::string with_commas(int64_t number);

// "1 model", "2 models".
std::string counted(int64_t count, std::string_view noun);

}  // namespace opkiln
