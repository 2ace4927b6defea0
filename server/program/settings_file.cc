#include "server/program/settings_file.h"

#include <toml++/toml.h>

#include "server/base/refusal.h"
#include "support/files.h"

namespace opkiln {
namespace {

std::string word_of(const toml::node& node, const FileSetting& setting) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  refuse(Error::Kind::kInvalid, "{}: {} must be text, a whole number, true or false", setting.place,
         setting.key);
}

toml::table parse(const std::string& path) {
  try {
    return toml::parse(read_file(path));
  } catch (const toml::parse_error& error) {
    refuse(Error::Kind::kInvalid, "{}:{}: {}", path, error.source().begin.line, error.description());
  }
}

}  // namespace

std::vector<FileSetting> read_settings_file(const std::string& path) {
  std::vector<FileSetting> settings;
  for (const auto& [key, node] : parse(path)) {
    FileSetting setting{std::string(key.str()), fmt::format("{}:{}", path, key.source().begin.line)};
    if (const toml::array* items = node.as_array()) {
      for (const toml::node& item : *items) setting.values.push_back(word_of(item, setting));
    } else if (const toml::table* entries = node.as_table()) {
      for (const auto& [name, entry] : *entries) {
        setting.values.push_back(fmt::format("{}={}", name.str(), word_of(entry, setting)));
      }
    } else {
      setting.values.push_back(word_of(node, setting));
    }
    settings.push_back(std::move(setting));
  }
  return settings;
}

}  // namespace opkiln
