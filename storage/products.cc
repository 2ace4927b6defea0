#include "storage/products.h"

#include <fmt/core.h>

namespace opkiln::storage {
namespace {

constexpr std::string_view kProductColumns =
    "id, name, revision, ort_version, architectures, models_budget, custom_ops";

}  // namespace

std::vector<ProductRecord> list_products(Database& db) {
  return db.rows<ProductRecord>(
      fmt::format("SELECT {} FROM products WHERE name NOT LIKE '!%' ORDER BY name", kProductColumns));
}

std::optional<ProductRecord> find_product(Database& db, const std::string& name) {
  return db.row<ProductRecord>(fmt::format("SELECT {} FROM products WHERE name = ?", kProductColumns), name);
}

ProductRecord find_or_add_product(Database& db, const std::string& name) {
  if (auto found = find_product(db, name)) return *found;
  db.run("INSERT INTO products (name) VALUES (?)", name);
  return find_product(db, name).value();
}

void put_settings(Database& db, const ProductRecord& product) {
  db.run(
      "UPDATE products SET (ort_version, architectures, models_budget, custom_ops) = (?, ?, ?, ?) WHERE id = "
      "?",
      product.ort_version, product.architectures, product.models_budget, product.custom_ops, product.id);
}

void remove_product(Database& db, Id product) {
  db.run("UPDATE products SET name = '!' || id WHERE id = ?", product);
}

std::vector<MemberRecord> list_members(Database& db, Id product) {
  return members_from(db, "members WHERE product = ?", product);
}

std::optional<MemberRecord> find_member(Database& db, Id product, const std::string& name) {
  std::vector<MemberRecord> found = members_from(db, "members WHERE product = ? AND name = ?", product, name);
  if (found.empty()) return {};
  return std::move(found.front());
}

void for_each_member(Database& db, Id product, const std::function<void(const MemberBrief&)>& visit) {
  db.for_each<MemberBrief>(std::cref(visit), R"(
      SELECT name, iif(whole_digest = '', digest, whole_digest), model,
             warnings = '' AND global_types < 0 AND NOT all_operators, ir_version, onnx_opset, ml_opset
      FROM members CROSS JOIN models ON id = model WHERE product = ? ORDER BY name)",
                           product);
}

std::vector<MemberRecord> list_obstacles(Database& db, Id product, int limit) {
  return members_from(db,
                      "members WHERE product = ? AND model IN (SELECT id FROM models WHERE is_obstacle) "
                      "ORDER BY name LIMIT ?",
                      product, limit);
}

std::set<Id> products_with_obstacles(Database& db) {
  const Ids products =
      db.rows<Id>("SELECT DISTINCT product FROM models CROSS JOIN members ON model = id WHERE is_obstacle");
  return {products.begin(), products.end()};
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
      SELECT target, budget, delivered_bytes, delivered, drop_in_budget, delivered_drop_in_bytes
      FROM product_targets WHERE product = ? AND (budget OR delivered_bytes OR drop_in_budget) ORDER BY target)",
                               product);
}

TargetRecord find_target(Database& db, Id product, const std::string& target) {
  for (TargetRecord& record : list_targets(db, product)) {
    if (record.target == target) return std::move(record);
  }
  return {.target = target};
}

void put_target(Database& db, Id product, const TargetRecord& record) {
  db.run("REPLACE INTO product_targets VALUES (?, ?, ?, ?, ?, ?, ?)", product, record.target, record.budget,
         record.delivered_bytes, record.delivered, record.drop_in_budget, record.delivered_drop_in_bytes);
}

}  // namespace opkiln::storage
