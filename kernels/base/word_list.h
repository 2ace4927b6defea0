#pragma once

#include <cstring>

namespace opkiln {

// Item `index` of a literal of NUL-separated words, which unlike an array of pointers needs no relocations.
inline const char* nth_word(const char* words, int index) {
  for (; index > 0; --index) words += std::strlen(words) + 1;
  return words;
}

}  // namespace opkiln
