#include "server/fleet/names.h"

#include <algorithm>
#include <cctype>

#include "server/base/refusal.h"
#include "server/ort/export.h"
#include "server/usage/analyze.h"
#include "storage/rollups.h"
#include "support/text.h"

namespace opkiln {
namespace {

constexpr size_t kMaxIdentifierBytes = 100, kMaxLineBytes = 1024;

void check_known(std::string_view what, const std::string& name, const std::vector<std::string>& known) {
  if (std::find(known.begin(), known.end(), name) == known.end()) refuse_unknown(what, name, known);
}

std::vector<storage::ProductRecord> visible_products(Database& db, const Caller& caller) {
  std::vector<storage::ProductRecord> products = list_products(db);
  std::erase_if(products, [&](const auto& product) { return !caller.sees(product.name); });
  return products;
}

// A custom operator's name is its product's secret, so hints draw only on what the caller sees.
std::optional<storage::Ids> scope_of_hints(Database& db, const Caller& caller) {
  if (caller.sees_fleet()) return {};
  return ids_of(visible_products(db, caller));
}

}  // namespace

void check_identifier(std::string_view what, const std::string& name) {
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto is_allowed = [&](char c) {
    return is_alphanumeric(c) || c == '.' || c == '_' || c == '-' || c == '+';
  };
  if (name.empty() || name.size() > kMaxIdentifierBytes || !is_alphanumeric(name.front()) ||
      !std::all_of(name.begin(), name.end(), is_allowed)) {
    refuse(Error::Kind::kInvalid,
           "'{}' is no {} name: use 1 to {} letters, digits and . _ - +, starting with a letter or digit",
           excerpt(name), what, kMaxIdentifierBytes);
  }
}

void check_one_line(std::string_view what, const std::string& text) {
  if (text.size() > kMaxLineBytes || printable(text) != text) {
    refuse(Error::Kind::kInvalid, "{} '{}' must be at most {} bytes, without control characters", what,
           excerpt(text), kMaxLineBytes);
  }
}

storage::ProductRecord product_named(Database& db, const Caller& caller, const std::string& name) {
  check_identifier("product", name);
  if (auto product = find_product(db, caller.may_read(name).product())) return *product;
  std::vector<std::string> known;
  for (const auto& product : visible_products(db, caller)) known.push_back(product.name);
  refuse_unknown("product", name, known);
}

std::vector<storage::ProductRecord> products_named(Database& db, const Caller& caller,
                                                   std::vector<std::string> names) {
  if (names.empty()) return visible_products(db, caller);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<storage::ProductRecord> products;
  products.reserve(names.size());
  for (const std::string& name : names) products.push_back(product_named(db, caller, name));
  return products;
}

storage::Ids ids_of(const std::vector<storage::ProductRecord>& products) {
  storage::Ids ids;
  for (const auto& product : products) ids.push_back(product.id);
  return ids;
}

ReleaseName::ReleaseName(const std::string& product_at_name) {
  const size_t at = product_at_name.find('@');
  if (at == std::string::npos) {
    refuse(Error::Kind::kInvalid, "'{}' names no release: write PRODUCT@NAME", excerpt(product_at_name));
  }
  check_identifier("product", product = product_at_name.substr(0, at));
  check_identifier("release", name = product_at_name.substr(at + 1));
}

FoundRelease release_named(Database& db, const Caller& caller, const std::string& product_at_name) {
  const ReleaseName wanted(product_at_name);
  const storage::ProductRecord product = product_named(db, caller, wanted.product);
  std::vector<std::string> known;
  for (const storage::ReleaseRecord& release : list_releases(db, product.id)) {
    FoundRelease found{product, release};
    if (release.name == wanted.name) return found;
    known.push_back(found.name());
  }
  refuse_unknown("release", product_at_name, known);
}

storage::BundleRecord bundle_of(Database& db, const FoundRelease& found, const std::string& target) {
  const auto bundles = release_bundles(db, found.release.id);
  if (bundles.empty()) refuse(Error::Kind::kNotFound, "{} was released without a library", found.name());
  std::vector<std::string> built;
  for (const storage::BundleRecord& bundle : bundles) {
    if (bundle.target == target || (target.empty() && bundles.size() == 1)) return bundle;
    built.push_back(bundle.target);
  }
  if (target.empty()) {
    refuse(Error::Kind::kInvalid, "{} has several targets; choose one of {}", found.name(),
           join(built, ", "));
  }
  refuse(Error::Kind::kNotFound, "{} was built for {}, not for {}, and a release never changes", found.name(),
         join(built, ", "), excerpt(target));
}

std::optional<storage::ModelRecord> visible_model(Database& db, const Caller& caller,
                                                  const std::string& digest) {
  auto model = find_model(db, digest);
  if (model && !caller.sees_fleet() && !storage::stores_blob(db, caller.products(), digest)) return {};
  return model;
}

bool is_visible_weights(Database& db, const Caller& caller, const std::string& digest) {
  return is_weights_blob(db, digest) && (caller.sees_fleet() || stores_blob(db, caller.products(), digest));
}

void check_operator(Database& db, const Caller& caller, const std::string& op) {
  const std::vector<std::string>& standard = known_operator_names();
  if (std::binary_search(standard.begin(), standard.end(), op)) return;
  std::vector<std::string> known = operator_names(db, scope_of_hints(db, caller));
  known.insert(known.end(), standard.begin(), standard.end());
  check_known("operator", op, known);
}

std::vector<std::string> known_domains(Database& db, const Caller& caller) {
  std::vector<std::string> known = domain_names(db, scope_of_hints(db, caller));
  for (const char* standard : {"ai.onnx", "ai.onnx.ml", "com.microsoft"}) {
    if (std::find(known.begin(), known.end(), standard) == known.end()) known.emplace_back(standard);
  }
  return known;
}

void check_domain(Database& db, const Caller& caller, const std::string& domain) {
  check_known("domain", domain, known_domains(db, caller));
}

std::string type_named(const std::string& name) {
  if (name.empty() || name == kAnyType.text() || name.find('(') != std::string::npos) return name;
  const TypeSet types = ort::parse_types({&name, 1});
  if (types.size() > 1) refuse(Error::Kind::kInvalid, "'{}' is several types; give one", name);
  return name_of(*types.begin());
}

}  // namespace opkiln
