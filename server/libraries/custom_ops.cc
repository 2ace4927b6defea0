#include "server/libraries/custom_ops.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "declarations/declarations.h"
#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {
namespace {

constexpr size_t kMostEntryBytes = 300;
// Beyond that, advice names whole domains.
constexpr size_t kMostAdvised = 4;

bool is_entry(const std::string& entry) {
  const auto is_blank = [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; };
  return entry.size() <= kMostEntryBytes && !entry.starts_with(':') && !entry.ends_with(':') &&
         std::ranges::none_of(entry, is_blank);
}

bool is_plain_in_a_shell(const std::string& word) {
  return std::ranges::all_of(word, [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view("._:,").find(letter) != std::string_view::npos;
  });
}

}  // namespace

CustomOps::CustomOps(std::string_view text) {
  for (const std::string& typed : split(text, ',')) {
    const std::string entry(absl::StripAsciiWhitespace(typed));
    if (!is_entry(entry))
      refuse(Error::Kind::kInvalid, "'{}' is neither DOMAIN nor DOMAIN:OP; ONNX's own domain is ai.onnx",
             excerpt(entry));
    if (!entry.empty()) entries_.insert(entry);
  }
}

std::string CustomOps::text() const { return join(entries_, ","); }

bool CustomOps::covers(const std::string& domain, const std::string& op) const {
  return !empty() && (entries_.contains(domain + ':' + op) ||
                      (entries_.contains(domain) && kernel_for(domain, op) == nullptr));
}

std::string CustomOps::advice(const std::string& product, const std::set<std::string>& operators) const {
  if (operators.empty()) return "";
  std::set<std::string> all = entries_;
  for (const std::string& name : operators)
    all.insert(operators.size() <= kMostAdvised ? name : name.substr(0, name.rfind(':')));
  const std::string list = join(all, ",");
  return fmt::format("if the app registers {} itself, say so: opkiln set --product {} --custom-ops {}",
                     operators.size() == 1 ? "that operator" : "those operators", product,
                     is_plain_in_a_shell(list) && list.size() <= kMostEntryBytes ? list : "DOMAIN[:OP],...");
}

}  // namespace opkiln
