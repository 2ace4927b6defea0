#include "server/program/settings_file.h"

#include <toml++/toml.h>

#include <algorithm>

#include "server/base/refusal.h"
#include "server/fleet/names.h"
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

std::string place_of(const toml::node& node, const std::string& path) {
  return fmt::format("{}:{}", path, node.source().begin.line);
}

// One value, or an array of them.
std::vector<std::string> words_of(const toml::node& node, const FileSetting& setting) {
  const toml::array* items = node.as_array();
  if (items == nullptr) return {word_of(node, setting)};
  std::vector<std::string> words;
  for (const toml::node& item : *items) words.push_back(word_of(item, setting));
  return words;
}

TrustRule trust_rule(const toml::table& table, const std::string& path) {
  using enum Error::Kind;
  const std::vector<std::string> keys{"name",   "issuer", "issuer-ca", "audience",
                                      "claims", "rights", "products"};
  for (const auto& [key, node] : table) {
    if (std::ranges::count(keys, key.str()) == 0) refuse_unknown("key", key.str(), keys);
  }
  const auto text = [&](const char* key) {
    if (!table[key].is_string()) refuse(kInvalid, "a rule needs the text '{}'", key);
    return table[key].ref<std::string>();
  };
  // An empty list of products must not come to mean all of them.
  const auto list = [&](const toml::node& node, std::string_view key) {
    std::vector<std::string> words = words_of(node, {std::string(key), place_of(node, path)});
    if (words.empty()) refuse(kInvalid, "{} is an empty list", key);
    return words;
  };
  TrustRule rule{.issuer = text("issuer"),
                 .audience = text("audience"),
                 .grant = {.name = text("name"), .rights = rights_named(text("rights"))}};
  check_identifier("rule", rule.grant.name);
  if (table.contains("issuer-ca")) rule.issuer_ca = Path(path).parent_path() / text("issuer-ca");
  if (const toml::node* products = table.get("products")) rule.grant.products = list(*products, "products");
  for (const std::string& product : rule.grant.products) check_identifier("product", product);
  if (!table["claims"].is_table()) refuse(kInvalid, "a rule needs the table 'claims'");
  for (const auto& [name, node] : *table["claims"].as_table())
    rule.patterns[std::string(name.str())] = list(node, name.str());
  rule.check();
  return rule;
}

std::vector<TrustRule> trust_rules(const toml::node& node, const std::string& path) {
  if (!node.is_array_of_tables())
    refuse(Error::Kind::kInvalid, "{}: begin each rule with [[trust]]", place_of(node, path));
  std::vector<TrustRule> rules;
  for (const toml::node& table : *node.as_array()) {
    try {
      rules.push_back(trust_rule(*table.as_table(), path));
    } catch (const Error& error) {
      refuse(Error::Kind::kInvalid, "{}: {}", place_of(table, path), error.what());
    }
  }
  return rules;
}

toml::table parse(const std::string& path) {
  try {
    return toml::parse(read_file(path));
  } catch (const toml::parse_error& error) {
    refuse(Error::Kind::kInvalid, "{}:{}: {}", path, error.source().begin.line, error.description());
  }
}

}  // namespace

SettingsFile read_settings_file(const std::string& path) {
  SettingsFile file;
  for (const auto& [key, node] : parse(path)) {
    if (key == "trust") {
      file.trust = trust_rules(node, path);
      continue;
    }
    FileSetting setting{std::string(key.str()), fmt::format("{}:{}", path, key.source().begin.line)};
    if (const toml::table* entries = node.as_table()) {
      for (const auto& [name, entry] : *entries) {
        setting.values.push_back(fmt::format("{}={}", name.str(), word_of(entry, setting)));
      }
    } else {
      setting.values = words_of(node, setting);
    }
    file.settings.push_back(std::move(setting));
  }
  return file;
}

}  // namespace opkiln
