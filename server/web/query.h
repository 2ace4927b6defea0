// A URL's parameters, which are named as the command's options are. A bad one throws Error (kInvalid).
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "opkiln/v1/usage.pb.h"

namespace opkiln::web {

using Parameters = std::multimap<std::string, std::string>;

using Names = std::initializer_list<std::string_view>;

// Ignoring a mistyped option would give another file than was meant.
void refuse_unknown_parameters(const Parameters& parameters, Names known);

class Query {
 public:
  Query(const Parameters& parameters, Names known) : parameters_(parameters) {
    refuse_unknown_parameters(parameters, known);
  }

  std::string text(const std::string& name) const;  // Empty if absent.
  std::string required(const std::string& name) const;
  std::vector<std::string> list(const std::string& name) const;  // Repeated, or with commas.
  bool flag(const std::string& name) const;
  uint32_t count(const std::string& name) const;  // 0 if absent.

 private:
  const Parameters& parameters_;
};

v1::ExportOptions export_options(const Parameters& parameters);
// These two are without their products.
v1::UpgradeRequest upgrade_request(const Parameters& parameters);
v1::UsageRequest usage_request(const Parameters& parameters);

}  // namespace opkiln::web
