// From the names in requests to what they name. A malformed name throws Error (kInvalid), and an unknown one
// Error (kNotFound) with the nearest.
#pragma once

#include <string>
#include <vector>

#include "storage/releases.h"

namespace opkiln {

using storage::Database;

// For products and releases, whose names go into URLs and paths.
void check_identifier(std::string_view what, const std::string& name);
// For members' names, authors and labels.
void check_one_line(std::string_view what, const std::string& text);

storage::ProductRecord product_named(Database& db, const std::string& name);
// Sorted and unique. No names means the fleet.
std::vector<storage::ProductRecord> products_named(Database& db, std::vector<std::string> names);
storage::Ids ids_of(const std::vector<storage::ProductRecord>& products);

struct ReleaseName {
  explicit ReleaseName(const std::string& product_at_name);
  std::string product, name;
};

struct FoundRelease {
  storage::ProductRecord product;
  storage::ReleaseRecord release;

  std::string name() const { return product.name + '@' + release.name; }
};

FoundRelease release_named(Database& db, const std::string& product_at_name);

// An empty target means the release's only one.
storage::BundleRecord bundle_of(Database& db, const FoundRelease& found, const std::string& target);

void check_operator(Database& db, const std::string& op);
void check_domain(Database& db, const std::string& domain);
// The name under which usage is counted, from ONNX's or ONNX Runtime's.
std::string type_named(const std::string& name);

}  // namespace opkiln
