#include "storage/rollups.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace opkiln::storage {
namespace {

// The order of signature ids is that of uploads, which must not show in any answer.
void sort_rows(std::vector<MemberRow>& rows) {
  std::ranges::sort(
      rows, {}, [](const MemberRow& row) { return std::tie(row.product, row.member, row.record.signature); });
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

std::vector<MemberRow> distinct_usage(Database& db, const Ids& products) {
  static const std::string row_sql = fmt::format(R"(
      SELECT ?, name, {} FROM product_signatures p
        CROSS JOIN members m ON m.product = p.product AND name = first_member
        CROSS JOIN model_usage u ON u.model = m.model AND u.signature = p.signature
        CROSS JOIN signatures s ON s.id = p.signature
      WHERE (p.product, p.signature, context) = (?, ?, ?))",
                                                 kUsageColumns);
  struct Key {
    Id signature, context;
  };
  const size_t signatures = db.row<size_t>("SELECT max(id) + 1 FROM signatures").value_or(0);
  std::map<Id, std::vector<bool>> seen;  // By context and signature.
  std::vector<MemberRow> rows;
  for (size_t index = 0; index < products.size(); ++index) {
    const auto add_if_new = [&](Key key) {
      std::vector<bool>& in_context = seen.try_emplace(key.context, signatures).first->second;
      if (in_context[key.signature]) return;
      in_context[key.signature] = true;
      rows.push_back(db.row<MemberRow>(row_sql, index, products[index], key.signature, key.context).value());
    };
    db.for_each<Key>(add_if_new, "SELECT signature, context FROM product_signatures WHERE product = ?",
                     products[index]);
  }
  sort_rows(rows);
  return rows;
}

std::vector<MemberRow> operator_usage(Database& db, const Ids& products, const std::string& domain,
                                      const std::string& op) {
  static const std::string sql = fmt::format(R"(
      SELECT ?4, name, {} FROM members CROSS JOIN model_usage u USING (model)
        CROSS JOIN signatures s ON s.id = signature
      WHERE product = ?1 AND signature IN (
        SELECT id FROM signatures JOIN product_signatures p ON p.product = ?1 AND p.signature = id
        WHERE op = ?3 AND ?2 IN ('', domain)))",
                                             kUsageColumns);
  std::vector<MemberRow> rows;
  for (size_t index = 0; index < products.size(); ++index) {
    const auto add = [&](MemberRow row) { rows.push_back(std::move(row)); };
    db.for_each<MemberRow>(add, sql, products[index], domain, op, index);
  }
  sort_rows(rows);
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
