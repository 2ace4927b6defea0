#include "storage/products.h"

#include <fmt/core.h>

namespace opkiln::storage {
namespace {

std::string members_where(std::string_view rest) {
  return fmt::format("SELECT {} FROM members JOIN models ON id = model WHERE {}", kMemberColumns, rest);
}

}  // namespace

std::vector<ProductRecord> list_products(Database& db) {
  return db.rows<ProductRecord>(
      "SELECT id, name, revision, ort_version FROM products WHERE name NOT LIKE '!%' ORDER BY name");
}

std::optional<ProductRecord> find_product(Database& db, const std::string& name) {
  return db.row<ProductRecord>("SELECT id, name, revision, ort_version FROM products WHERE name = ?", name);
}

ProductRecord find_or_add_product(Database& db, const std::string& name) {
  if (auto found = find_product(db, name)) return *found;
  return db
      .row<ProductRecord>("INSERT INTO products (name) VALUES (?) RETURNING id, name, revision, ort_version",
                          name)
      .value();
}

void set_ort_version(Database& db, Id product, const std::string& version) {
  db.run("UPDATE products SET ort_version = ? WHERE id = ?", version, product);
}

void remove_product(Database& db, Id product) {
  db.run("UPDATE products SET name = '!' || id WHERE id = ?", product);
}

std::map<std::string, int64_t> released_blobs(Database& db, Id product) {
  struct Blob {
    std::string digest;
    int64_t size = 0;
  };
  std::map<std::string, int64_t> sizes;
  db.for_each<Blob>([&](const Blob& blob) { sizes[blob.digest] = blob.size; }, R"(
      SELECT digest, size FROM releases r JOIN release_members ON release = r.id JOIN models m ON m.id = model
      WHERE product = ?1
      UNION SELECT archive, size FROM releases r JOIN release_bundles ON release = r.id WHERE product = ?1)",
                    product);
  return sizes;
}

std::vector<MemberRecord> list_members(Database& db, Id product) {
  return db.rows<MemberRecord>(members_where("product = ? ORDER BY name"), product);
}

std::optional<MemberRecord> find_member(Database& db, Id product, const std::string& name) {
  return db.row<MemberRecord>(members_where("product = ? AND name = ?"), product, name);
}

int64_t count_members(Database& db, Id product) {
  return db.row<int64_t>("SELECT count(*) FROM members WHERE product = ?", product).value_or(0);
}

void add_history(Database& db, Id product, int64_t revision, const std::string& change) {
  db.run("INSERT INTO history VALUES (?, ?, ?)", product, revision, change);
  db.run("UPDATE products SET revision = ? WHERE id = ?", revision, product);
}

Lines list_history(Database& db, Id product, int64_t limit) {
  return db.rows<std::string>("SELECT change FROM history WHERE product = ? ORDER BY revision DESC LIMIT ?",
                              product, limit ? limit : -1);
}

std::vector<TargetRecord> list_targets(Database& db, Id product) {
  return db.rows<TargetRecord>(R"(
      SELECT target, budget, delivered_bytes, delivered, drop_in_budget FROM product_targets
      WHERE product = ? AND (budget OR delivered_bytes OR drop_in_budget) ORDER BY target)",
                               product);
}

TargetRecord find_target(Database& db, Id product, const std::string& target) {
  for (TargetRecord& record : list_targets(db, product)) {
    if (record.target == target) return std::move(record);
  }
  return {.target = target};
}

void put_target(Database& db, Id product, const TargetRecord& record) {
  db.run("REPLACE INTO product_targets VALUES (?, ?, ?, ?, ?, ?)", product, record.target, record.budget,
         record.delivered_bytes, record.delivered, record.drop_in_budget);
}

}  // namespace opkiln::storage
