#include "server/ort/architecture.h"

#include <algorithm>

#include "server/base/error.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

Architectures parse(std::string_view name) {
  std::string word(name);
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (has_word("x86-64 x86_64 amd64 x64", word)) return Architecture::kX86;
  if (has_word("aarch64 arm64 arm64-v8a", word)) return Architecture::kArm;
  if (word == "all") return kAllArchitectures;
  throw Error(Error::Kind::kInvalid, concat("unknown architecture '", shown(name), "'; the known ones are ",
                                            joined(names_of(kAllArchitectures)), ", and all"));
}

}  // namespace

std::string_view name_of(Architecture architecture) {
  return architecture == Architecture::kX86 ? "x86-64" : "aarch64";
}

std::vector<std::string> names_of(Architectures architectures) {
  std::vector<std::string> names;
  for (const Architecture architecture : architectures) names.emplace_back(name_of(architecture));
  return names;
}

Architectures parse_architectures(std::span<const std::string> names) {
  Architectures found;
  for (const std::string& list : names) {
    for (const std::string_view name : pieces(list, ',')) found |= parse(name);
  }
  return found.empty() ? kAllArchitectures : found;
}

}  // namespace opkiln::ort
