// UTF-8 and letter case, the same on every device whatever its locales.
#pragma once

#include <string_view>

namespace opkiln {

// Removes the first character of a text that is not empty. Calls `fail` if it is not UTF-8.
char32_t take_character(std::string_view& text);
int64_t count_characters(std::string_view text);

// Writes up to four bytes, and returns their end.
char* put_character(char32_t character, char* to);

char32_t to_lower(char32_t character);
char32_t to_upper(char32_t character);

}  // namespace opkiln
