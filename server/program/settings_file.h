#pragma once

#include <string>
#include <vector>

namespace opkiln {

// A key of the settings file, as the words that would follow its flag.
struct FileSetting {
  std::string key;
  std::string place;  // "FILE:LINE", for errors.
  std::vector<std::string> values;
};

// An array gives a value for each item, and a table "NAME=VALUE" for each entry. Throws Error (kInvalid).
std::vector<FileSetting> read_settings_file(const std::string& path);

}  // namespace opkiln
