#include "ops/text/unicode.h"

#include <algorithm>
#include <bit>
#include <span>

#include "base/failure.h"
#include "ops/text/case_table.h"

namespace opkiln {
namespace {

int encoded_size(char32_t character) {
  return character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
}

char32_t change_case(std::span<const CaseRun> runs, char32_t character) {
  const auto after =
      std::ranges::partition_point(runs, [&](const CaseRun& run) { return run.first <= character; });
  if (after == runs.begin()) return character;
  const CaseRun& run = after[-1];
  const uint32_t distance = character - run.first;
  return distance % run.stride == 0 && distance / run.stride < run.count ? character + run.shift : character;
}

}  // namespace

char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const int size = lead < 0x80 ? 1 : std::countl_one(lead);
  char32_t character = lead & (0xff >> size);
  bool is_sound = size <= std::ssize(text);
  for (int i = 1; is_sound && i < size; ++i) {
    is_sound = (text[i] & 0xc0) == 0x80;
    character = character << 6 | (text[i] & 0x3f);
  }
  require(
      is_sound && (size == 1) == (lead < 0x80) && encoded_size(character) == size && character <= 0x10ffff,
      "text that is not UTF-8");
  text.remove_prefix(size);
  return character;
}

int64_t count_characters(std::string_view text) {
  int64_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
}

char* put_character(char32_t character, char* to) {
  const int size = encoded_size(character);
  for (int i = size - 1; i > 0; --i, character >>= 6) to[i] = static_cast<char>(0x80 | (character & 0x3f));
  to[0] = static_cast<char>(size == 1 ? character : (0xff00 >> size) | character);
  return to + size;
}

char32_t to_lower(char32_t character) { return change_case(kToLower, character); }
char32_t to_upper(char32_t character) { return change_case(kToUpper, character); }

}  // namespace opkiln
