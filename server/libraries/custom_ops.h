#pragma once

#include <set>
#include <string>
#include <string_view>

namespace opkiln {

// The operators that a product's app registers itself: whole domains, and single ones as "DOMAIN:OP".
class CustomOps {
 public:
  CustomOps() = default;

  // From entries with commas between them. Throws Error (kInvalid).
  explicit CustomOps(std::string_view text);

  bool empty() const { return entries_.empty(); }
  std::string text() const;  // The same for equal settings.

  // A whole domain stands for those of its operators that opkiln has no kernel for.
  bool covers(const std::string& domain, const std::string& op) const;

  // How to add operators, each "DOMAIN:OP", to the setting. Empty if there are none.
  std::string advice(const std::string& product, const std::set<std::string>& operators) const;

 private:
  std::set<std::string> entries_;
};

}  // namespace opkiln
