#include "storage/rollups.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace opkiln::storage {
namespace {

std::vector<FirstUse> first_uses_by_product(Database& db, const Ids& products) {
  std::vector<FirstUse> uses;
  for (const Id product : products) {
    const std::ptrdiff_t earlier = std::ssize(uses);
    db.for_each<FirstUse>([&](FirstUse use) { uses.push_back(std::move(use)); }, R"(
        SELECT signature, context, product, first_member FROM product_signatures WHERE product = ? ORDER BY 1, 2)",
                          product);
    std::ranges::inplace_merge(uses, uses.begin() + earlier);
    const auto repeats = std::ranges::unique(
        uses, {}, [](const FirstUse& use) { return std::pair(use.signature, use.context); });
    uses.erase(repeats.begin(), repeats.end());
  }
  return uses;
}

// Most products have most rows, so this leaps from each row's first product to the next row.
std::vector<FirstUse> first_uses_by_seeking(Database& db, const Ids& products) {
  constexpr std::string_view kNext = R"(
      SELECT signature, context, product, first_member FROM product_signatures
      WHERE (signature, context, product) >= (?, ?, ?) ORDER BY 1, 2, 3 LIMIT 1)";
  std::vector<FirstUse> uses;
  for (FirstUse from; auto found = db.row<FirstUse>(kNext, from.signature, from.context, from.product);) {
    const auto chosen = std::ranges::lower_bound(products, found->product);
    const bool is_first = chosen != products.end() && *chosen == found->product;
    from = {found->signature, found->context, is_first || chosen == products.end() ? INT64_MAX : *chosen};
    if (is_first) uses.push_back(std::move(*found));
  }
  return uses;
}

Lines distinct_names(Database& db, std::string_view column, const std::optional<Ids>& products) {
  const std::string all = fmt::format("SELECT DISTINCT {} FROM signatures", column);
  if (!products) return db.rows<std::string>(all);
  return db.rows<std::string>(all + R"( WHERE id IN (
      SELECT signature FROM product_signatures WHERE product IN (SELECT value FROM json_each(?))))",
                              *products);
}

}  // namespace

void index_signature(Database& db, Id signature, const std::string& domain, const std::string& op,
                     Lines types) {
  const std::string any;
  types.push_back(any);
  for (const std::string& facet_domain : {domain, any}) {
    for (const std::string& facet_op : {op, any}) {
      for (const std::string& type : types) {
        db.run("INSERT OR IGNORE INTO facets VALUES (NULL, ?, ?, ?)", facet_domain, facet_op, type);
        db.run(R"(INSERT OR IGNORE INTO signature_facets
                  SELECT ?, id FROM facets WHERE (domain, op, type) = (?, ?, ?))",
               signature, facet_domain, facet_op, type);
      }
    }
  }
}

std::vector<UsageCount> count_usage(Database& db, const UsageQuery& query) {
  // A column that is neither filtered nor grouped by is asked for as '', which is its own empty filter.
  constexpr std::string_view kFacets = R"(
      WITH chosen AS (SELECT value FROM json_each(?1)),
           asked AS MATERIALIZED (
             SELECT * FROM facets
             WHERE iif(?5 AND ?2 = '', domain <> '', domain = ?2) AND iif(?5 AND ?3 = '', op <> '', op = ?3)
               AND ?4 IN ('', type)))";
  constexpr std::string_view kOverall = R"(
      SELECT '', '', domain, op, type, sum(members), sum(nodes)
      FROM product_facets CROSS JOIN asked ON asked.id = facet
      WHERE product IN chosen GROUP BY facet ORDER BY 3, 4, 5)";
  constexpr std::string_view kByProduct = R"(
      SELECT name, '', domain, op, type, members, nodes
      FROM products CROSS JOIN product_facets ON product = products.id CROSS JOIN asked ON asked.id = facet
      WHERE products.id IN chosen ORDER BY 1, 3, 4, 5)";
  constexpr std::string_view kByMember = R"(,
      hits AS MATERIALIZED (SELECT * FROM signature_facets JOIN asked ON id = facet)
      SELECT products.name, members.name, domain, op, type, 1, sum(nodes)
      FROM products CROSS JOIN members ON product = products.id CROSS JOIN model_usage USING (model)
        CROSS JOIN hits USING (signature)
      WHERE products.id IN chosen GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5)";
  // A release has no rollups, and is no larger than one product.
  constexpr std::string_view kOfRelease = R"(,
      hits AS MATERIALIZED (SELECT * FROM signature_facets JOIN asked ON id = facet)
      SELECT '', iif(?6, name, ''), domain, op, type, count(DISTINCT name), sum(nodes)
      FROM release_members CROSS JOIN model_usage USING (model) CROSS JOIN hits USING (signature)
      WHERE release IN chosen GROUP BY 2, 3, 4, 5 ORDER BY 2, 3, 4, 5)";
  if (query.release) {
    return db.rows<UsageCount>(std::string(kFacets).append(kOfRelease), Ids{*query.release}, query.domain,
                               query.op, query.type, query.by_operator, query.by_member);
  }
  const std::string_view grouped = query.by_member ? kByMember : query.by_product ? kByProduct : kOverall;
  return db.rows<UsageCount>(std::string(kFacets).append(grouped), query.products, query.domain, query.op,
                             query.type, query.by_operator);
}

std::vector<FirstUse> first_uses(Database& db, Ids products) {
  // A seek costs about as much as reading this many rows, and a product may well have half of the fleet's.
  constexpr size_t kFewProducts = 16;
  std::ranges::sort(products);
  return products.size() <= kFewProducts ? first_uses_by_product(db, products)
                                         : first_uses_by_seeking(db, products);
}

std::vector<MemberRow> operator_usage(Database& db, Id product, const std::string& op) {
  static const std::string sql = fmt::format(R"(
      SELECT name, {} FROM members CROSS JOIN model_usage u USING (model)
        CROSS JOIN signatures s ON s.id = signature
      WHERE product = ?1 AND signature IN (
        SELECT id FROM signatures JOIN product_signatures p ON p.product = ?1 AND p.signature = id WHERE op = ?2))",
                                             kUsageColumns);
  std::vector<MemberRow> rows = db.rows<MemberRow>(sql, product, op);
  // The order of signature ids is that of uploads, which must not show in any answer.
  std::ranges::sort(rows, {},
                    [](const MemberRow& row) { return std::tie(row.member, row.record.signature); });
  return rows;
}

Lines operator_names(Database& db, const std::optional<Ids>& products) {
  return distinct_names(db, "op", products);
}

Lines domain_names(Database& db, const std::optional<Ids>& products) {
  return distinct_names(db, "domain", products);
}

Lines products_with_wrong_sums(Database& db) {
  return db.rows<std::string>(R"(
      WITH facet_sums AS MATERIALIZED (
             SELECT product, facet, count(DISTINCT name), sum(nodes)
             FROM members JOIN model_usage USING (model) JOIN signature_facets USING (signature) GROUP BY 1, 2),
           signature_sums AS MATERIALIZED (
             SELECT product, signature, context, count(*), min(name)
             FROM members JOIN model_usage USING (model) JOIN models ON id = model GROUP BY 1, 2, 3)
      SELECT name FROM products WHERE name NOT LIKE '!%' AND id IN (
        SELECT product FROM (SELECT * FROM facet_sums EXCEPT SELECT * FROM product_facets)
        UNION SELECT product FROM (SELECT * FROM product_facets EXCEPT SELECT * FROM facet_sums)
        UNION SELECT product FROM (SELECT * FROM signature_sums EXCEPT SELECT * FROM product_signatures)
        UNION SELECT product FROM (SELECT * FROM product_signatures EXCEPT SELECT * FROM signature_sums)))");
}

}  // namespace opkiln::storage
