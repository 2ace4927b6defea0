#include "server/libraries/description.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <nlohmann/json.hpp>

#include "server/libraries/sources.h"

namespace opkiln {
namespace {

struct Addition {
  Words when, unless;
  Description::Lists add;
};

std::vector<Addition> read_rules(const std::string& format) {
  std::vector<Addition> rules;
  for (const std::string& file : Words{"cmake/build.json", "cmake/formats/" + format + ".json"}) {
    const auto description = nlohmann::json::parse(kernel_sources().at(file));
    for (const nlohmann::json& rule : description.at("rules"))
      rules.push_back({rule.value("when", Words()), rule.value("unless", Words()), rule.at("add")});
  }
  return rules;
}

const std::vector<Addition>& rules_for(ObjectFormat format) {
  static const std::array rules{read_rules("elf"), read_rules("mach_o"), read_rules("pe"),
                                read_rules("wasm")};
  return rules.at(static_cast<size_t>(format));
}

}  // namespace

Description::Description(ObjectFormat format, const std::set<std::string>& traits, Lists given)
    : lists_(std::move(given)) {
  const auto holds = [&](const std::string& condition) { return traits.contains(condition); };
  for (const Addition& rule : rules_for(format)) {
    if (!std::ranges::all_of(rule.when, holds) || std::ranges::any_of(rule.unless, holds)) continue;
    for (const auto& [name, texts] : rule.add) {
      for (const std::string& text : texts) std::ranges::move(expand(text), std::back_inserter(lists_[name]));
    }
  }
}

Words Description::words(const std::string& name) const {
  const auto found = lists_.find(name);
  return found != lists_.end() ? found->second : Words();
}

std::string Description::word(const std::string& name) const {
  const Words value = words(name);
  return value.empty() ? "" : value.front();
}

// A reference that is a whole word stands for a list, and one within a word for a single value.
Words Description::expand(std::string text) const {
  if (text.starts_with("${") && text.find('}') == text.size() - 1)
    return words(text.substr(2, text.size() - 3));
  for (size_t start = 0; (start = text.find("${")) != std::string::npos;) {
    const size_t size = text.find('}', start) + 1 - start;
    text.replace(start, size, word(text.substr(start + 2, size - 3)));
  }
  return {text};
}

}  // namespace opkiln
