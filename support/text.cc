#include "support/text.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>

namespace opkiln {
namespace {

bool is_ascii(unsigned char byte) { return byte < 0x80; }
bool is_control(unsigned char byte) { return byte < ' ' || byte == 0x7f; }

bool is_utf8(std::string text) {
  std::u32string decoded(text.size(), 0);
  char* in = text.data();
  char* out = reinterpret_cast<char*>(decoded.data());
  size_t in_left = text.size(), out_left = decoded.size() * sizeof(char32_t);
  iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  return in_left == 0;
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
  std::string line(text);
  std::replace_if(line.begin(), line.end(), is_control, '?');
  if (!std::all_of(line.begin(), line.end(), is_ascii) && !is_utf8(line)) {
    std::replace_if(
        line.begin(), line.end(), [](char byte) { return !is_ascii(byte); }, '?');
  }
  return line;
}

std::string with_commas(int64_t number) {
  return fmt::format("{}{}", number < 0 ? "-" : "", fmt::group_digits(std::abs(number)));
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

}  // namespace opkiln
