#pragma once

#include <string>
#include <vector>

#include "server/access/trust.h"

namespace opkiln {

// A key of the settings file, as the words that would follow its flag.
struct FileSetting {
  std::string key;
  std::string place;  // "FILE:LINE", for errors.
  std::vector<std::string> values;
};

struct SettingsFile {
  std::vector<FileSetting> settings;
  std::vector<TrustRule> trust;  // No flag stands for these.
};

// An array gives a value for each item, and a table "NAME=VALUE" for each entry. Throws Error (kInvalid).
SettingsFile read_settings_file(const std::string& path);

}  // namespace opkiln
