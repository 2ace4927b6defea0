#include "storage/models.h"

#include <fmt/core.h>

#include <algorithm>

#include "storage/properties.h"
#include "storage/rollups.h"

namespace opkiln::storage {

Id intern_signature(Database& db, const NewUsage& usage) {
  const UsageRecord& r = usage.record;
  const auto with_signature = [&](std::string_view sql) {
    return db.row<Id>(sql, r.op, r.domain, r.version, r.inputs, r.outputs, r.features, r.origin);
  };
  if (const auto known = with_signature(R"(
        SELECT id FROM signatures
        WHERE (op, domain, version, inputs, outputs, features, origin) = (?, ?, ?, ?, ?, ?, ?))")) {
    return *known;
  }
  const Id id =
      with_signature("INSERT INTO signatures VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id").value();
  if (usage.counted) index_signature(db, id, r.domain, r.op, usage.types);
  return id;
}

std::optional<ModelRecord> find_model(Database& db, const std::string& digest) {
  return db.row<ModelRecord>(R"(
      SELECT id, digest, size, analyzer, format, global_types, all_operators, warnings, whole_digest, whole_size
      FROM models WHERE digest = ?)",
                             digest);
}

bool holds_model(Database& db, const Lines& products, Id model) {
  return std::any_of(products.begin(), products.end(), [&](const std::string& product) {
    return db
        .row<bool>(R"(
        SELECT 1 FROM products p WHERE name = ?1 AND (
          EXISTS (SELECT 1 FROM members WHERE model = ?2 AND product = p.id) OR
          EXISTS (SELECT 1 FROM release_members JOIN releases r ON r.id = release WHERE model = ?2 AND product = p.id)))",
                   product, model)
        .has_value();
  });
}

std::vector<UsageRecord> model_usage(Database& db, Id model) {
  static const std::string sql = fmt::format(R"(
      SELECT {} FROM model_usage u JOIN signatures s ON s.id = u.signature
      WHERE u.model = ? ORDER BY 1, 2, 3, 4, 5, 6, 7)",
                                             kUsageColumns);
  return db.rows<UsageRecord>(sql, model);
}

Id put_model(Database& db, const ModelRecord& model, const std::vector<NewUsage>& usage) {
  std::map<Id, std::vector<NamedModel>> holders;  // By product.
  if (const auto old = find_model(db, model.digest)) {
    renew_usage_generation(db);
    for (Membership& holder :
         db.rows<Membership>("SELECT product, name, model FROM members WHERE model = ?", old->id)) {
      holders[holder.product].push_back({std::move(holder.name), holder.model});
    }
  }
  for (const auto& [product, members] : holders) MemberChange(db, product, members, {}).apply(db, product);

  const Id id = db.row<Id>(R"(
      INSERT INTO models (digest, size, analyzer, format, global_types, all_operators, warnings,
                          whole_digest, whole_size)
      VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
      ON CONFLICT DO UPDATE
        SET (analyzer, format, global_types, all_operators, warnings) = (?3, ?4, ?5, ?6, ?7)
      RETURNING id)",
                           model.digest, model.size, model.analyzer, model.format, model.global_types,
                           model.all_operators, model.warnings, model.whole_digest, model.whole_size)
                    .value();
  db.run("DELETE FROM model_usage WHERE model = ?", id);
  for (const NewUsage& row : usage) {
    db.run(
        "INSERT INTO model_usage VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET nodes = nodes + "
        "excluded.nodes",
        id, intern_signature(db, row), row.record.nodes, row.record.node_names);
  }

  for (const auto& [product, members] : holders) MemberChange(db, product, {}, members).apply(db, product);
  return id;
}

void keep_analysis(Database& db, Id model, int analyzer, const std::string& warning) {
  db.run(R"(UPDATE models SET analyzer = ?1, warnings = replace(warnings, ?2, '') || ?2 WHERE id = ?3)",
         analyzer, Lines{warning}, model);
}

Lines models_analyzed_otherwise(Database& db, int analyzer) {
  return db.rows<std::string>("SELECT digest FROM models WHERE analyzer != ? ORDER BY id DESC", analyzer);
}

Lines members_analyzed_otherwise(Database& db, int analyzer, const Ids& products) {
  return db.rows<std::string>(R"(
      SELECT DISTINCT digest FROM members JOIN models ON models.id = model
      WHERE analyzer != ? AND product IN (SELECT value FROM json_each(?)))",
                              analyzer, products);
}

std::vector<Unused> unused_models(Database& db, int64_t since) {
  return db.rows<Unused>(R"(
      SELECT digest, digest, size, last_member_at, FALSE FROM models
      WHERE last_member_at <= ?
        AND NOT EXISTS (SELECT 1 FROM members WHERE model = id)
        AND NOT EXISTS (SELECT 1 FROM release_members WHERE model = id))",
                         since);
}

bool remove_unused_model(Database& db, const std::string& digest, int64_t since) {
  return db
      .row<bool>(R"(
      DELETE FROM models WHERE digest = ? AND last_member_at <= ?
        AND NOT EXISTS (SELECT 1 FROM members WHERE model = id)
        AND NOT EXISTS (SELECT 1 FROM release_members WHERE model = id)
      RETURNING 1)",
                 digest, since)
      .has_value();
}

}  // namespace opkiln::storage
