#include "server/libraries/description.h"

#include <fmt/format.h>
#include <algorithm>
#include <iterator>
#include <sstream>

#include "server/base/error.h"
#include "server/libraries/sources.h"

namespace opkiln {
namespace {

constexpr const char* kFormatFiles[] = {"elf", "mach_o", "pe", "wasm"};

std::string without_comments(const std::string& text) {
  std::istringstream in(text);
  std::string kept;
  for (std::string line; std::getline(in, line);) kept += line.substr(0, line.find('#')) + ' ';
  return kept;
}

Words words_of(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

}  // namespace

Description::Description(ObjectFormat format, const std::set<std::string>& traits, Variables given)
    : variables_(std::move(given)) {
  read("cmake/manifest.cmake", traits);
  read(std::string("cmake/formats/") + kFormatFiles[static_cast<int>(format)] + ".cmake", traits);
}

Words Description::words(const std::string& name) const {
  const auto found = variables_.find(name);
  return found != variables_.end() ? found->second : Words();
}

std::string Description::word(const std::string& name) const {
  const Words value = words(name);
  return value.empty() ? "" : value.front();
}

void Description::read(const std::string& path, const std::set<std::string>& traits) {
  std::istringstream in(without_comments(kernel_sources().at(path)));
  const auto holds = [&](const std::string& word) { return word == "AND" || traits.contains(word); };
  bool active = true;
  for (std::string command, text; std::getline(in >> std::ws, command, '(') && std::getline(in, text, ')');) {
    const Words arguments = words_of(text);
    if (command == "if") {
      active = std::all_of(arguments.begin(), arguments.end(), holds);
    } else if (command == "else" || command == "endif") {
      active = command == "endif" || !active;
    } else if (command != "set") {
      throw Error(Error::Kind::kInternal,
                  fmt::format("{} has a command that the server cannot read: {}", path, command));
    } else if (active) {
      set(arguments);
    }
  }
}

// A reference that is a whole word stands for a list, and one within a word for a single value.
void Description::set(const Words& arguments) {
  Words value;
  for (std::string text : Words(arguments.begin() + 1, arguments.end())) {
    if (text.starts_with("${") && text.find('}') == text.size() - 1) {
      std::ranges::copy(words(text.substr(2, text.size() - 3)), std::back_inserter(value));
      continue;
    }
    for (size_t start = 0; (start = text.find("${")) != std::string::npos;) {
      const size_t size = text.find('}', start) + 1 - start;
      text.replace(start, size, word(text.substr(start + 2, size - 3)));
    }
    value.push_back(std::move(text));
  }
  variables_[arguments.front()] = std::move(value);
}

}  // namespace opkiln
