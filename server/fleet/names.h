// From the names in requests to what they name. A malformed name throws Error (kInvalid), and an unknown one
// Error (kNotFound) with the nearest. A product that the caller may not see throws Error (kForbidden) whether
// it exists or not, and appears in no list or hint.
#pragma once

#include <string>
#include <vector>

#include "server/access/caller.h"
#include "storage/models.h"
#include "storage/releases.h"

namespace opkiln {

using storage::Database;

// For products and releases, whose names go into URLs and paths.
void check_identifier(std::string_view what, const std::string& name);
// For members' names, authors and labels.
void check_one_line(std::string_view what, const std::string& text);

storage::ProductRecord product_named(Database& db, const Caller& caller, const std::string& name);
// Sorted and unique. No names means all that the caller sees.
std::vector<storage::ProductRecord> products_named(Database& db, const Caller& caller,
                                                   std::vector<std::string> names);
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

FoundRelease release_named(Database& db, const Caller& caller, const std::string& product_at_name);

// An empty target means the release's only one.
storage::BundleRecord bundle_of(Database& db, const FoundRelease& found, const std::string& target);

// Nothing unless one of the caller's products holds it: to know a digest is not to have the file.
std::optional<storage::ModelRecord> visible_model(Database& db, const Caller& caller,
                                                  const std::string& digest);
// Likewise for an external file.
bool is_visible_weights(Database& db, const Caller& caller, const std::string& digest);

std::vector<std::string> known_domains(Database& db, const Caller& caller);
void check_operator(Database& db, const Caller& caller, const std::string& op);
void check_domain(Database& db, const Caller& caller, const std::string& domain);
// The name under which usage is counted, from ONNX's or ONNX Runtime's.
std::string type_named(const std::string& name);

}  // namespace opkiln
