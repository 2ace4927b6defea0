#include "storage/models.h"

#include <fmt/core.h>

#include <algorithm>

#include "storage/properties.h"
#include "storage/rollups.h"

namespace opkiln::storage {
namespace {

Id put_record(Database& db, const ModelRecord& m) {
  return db
      .row<Id>(R"(
      INSERT INTO models (digest, size, whole_digest, whole_size, analyzer, format, ships, global_types,
                          all_operators, warnings, ir_version, onnx_opset, ml_opset, extras, largest_tensor,
                          is_obstacle)
      VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
      ON CONFLICT DO UPDATE
        SET (analyzer, format, ships, global_types, all_operators, warnings, ir_version, onnx_opset, ml_opset,
             extras, largest_tensor, is_obstacle) = (?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
      RETURNING id)",
               m.digest, m.size, m.whole_digest, m.whole_size, m.analyzer, m.format, m.ships, m.global_types,
               m.all_operators, m.warnings, m.ir_version, m.onnx_opset, m.ml_opset, m.extras,
               m.largest_tensor, m.is_obstacle)
      .value();
}

void put_analysis(Database& db, Id id, const NewModel& model) {
  for (const char* table : {"model_usage", "model_demands", "model_ports", "model_locations"})
    db.run(fmt::format("DELETE FROM {} WHERE model = ?", table), id);
  for (const NewUsage& row : model.usage) {
    db.run(R"(INSERT INTO model_usage VALUES (?, ?, ?, ?)
              ON CONFLICT DO UPDATE SET nodes = nodes + excluded.nodes)",
           id, intern_signature(db, row), row.record.nodes, row.record.node_names);
  }
  for (int position = 0; const DemandRecord& demand : model.demands) {
    db.run("INSERT INTO model_demands VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", id, position++, demand.kind,
           demand.domain, demand.op, demand.version, demand.what, demand.revision, demand.node_names);
  }
  for (int position = 0; const PortRecord& port : model.ports) {
    db.run("INSERT INTO model_ports VALUES (?, ?, ?, ?, ?, iif(?, ?, NULL))", id, position++, port.role,
           port.name, port.type, port.has_shape, port.shape);
  }
  for (const LocationRecord& file : model.locations)
    db.run("INSERT INTO model_locations VALUES (?, ?, ?)", id, file.location, file.least_size);
}

std::vector<UsageRecord> by_signature(std::vector<UsageRecord> rows) {
  std::ranges::sort(rows, {}, &UsageRecord::signature);
  return rows;
}

}  // namespace

Id intern_signature(Database& db, const NewUsage& usage) {
  const Signature& s = usage.record.signature;
  const auto with_signature = [&](std::string_view sql) {
    return db.row<Id>(sql, s.op, s.domain, s.versions, s.inputs, s.outputs, s.opset, s.pattern, s.features,
                      s.origin, s.attributes);
  };
  if (const auto known = with_signature(R"(
        SELECT id FROM signatures
        WHERE (op, domain, versions, inputs, outputs, opset, pattern, features, origin, attributes)
            = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?))")) {
    return *known;
  }
  const Id id =
      with_signature("INSERT INTO signatures VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id")
          .value();
  if (usage.counted) index_signature(db, id, s.domain, s.op, usage.types);
  return id;
}

std::optional<ModelRecord> find_model(Database& db, const std::string& digest) {
  static const std::string sql = fmt::format("SELECT {} FROM models WHERE digest = ?", kModelColumns);
  return db.row<ModelRecord>(sql, digest);
}

ModelRecord model_with_id(Database& db, Id model) {
  static const std::string sql = fmt::format("SELECT {} FROM models WHERE id = ?", kModelColumns);
  return db.row<ModelRecord>(sql, model).value();
}

std::vector<UsageRecord> model_usage(Database& db, Id model) {
  static const std::string sql =
      fmt::format("SELECT {} FROM model_usage u JOIN signatures s ON s.id = u.signature WHERE u.model = ?",
                  kUsageColumns);
  return by_signature(db.rows<UsageRecord>(sql, model));
}

std::vector<UsageRecord> model_usage(Database& db, Id model, const Ids& signatures) {
  static const std::string sql = fmt::format(R"(
      SELECT {} FROM json_each(?) CROSS JOIN model_usage u ON u.model = ? AND u.signature = value
        CROSS JOIN signatures s ON s.id = value)",
                                             kUsageColumns);
  return by_signature(db.rows<UsageRecord>(sql, signatures, model));
}

std::vector<DemandRecord> model_demands(Database& db, Id model) {
  return db.rows<DemandRecord>(R"(
      SELECT kind, domain, op, version, what, revision, node_names FROM model_demands
      WHERE model = ? ORDER BY position)",
                               model);
}

std::vector<PortRecord> model_ports(Database& db, Id model) {
  return db.rows<PortRecord>(
      "SELECT role, name, type, shape NOT NULL, shape FROM model_ports WHERE model = ? ORDER BY position",
      model);
}

std::vector<LocationRecord> model_locations(Database& db, Id model) {
  return db.rows<LocationRecord>(
      "SELECT location, least_size FROM model_locations WHERE model = ? ORDER BY location", model);
}

Id put_model(Database& db, const NewModel& model) {
  std::map<Id, std::vector<NamedModel>> holders;  // By product.
  if (const auto old = find_model(db, model.record.digest)) {
    renew_usage_generation(db);
    db.for_each<Membership>(
        [&](Membership holder) { holders[holder.product].push_back(std::move(holder.member)); },
        "SELECT product, name, model, weights FROM members WHERE model = ?", old->id);
  }
  for (const auto& [product, members] : holders) MemberChange(db, product, members, {}).apply(db, product);
  const Id id = put_record(db, model.record);
  put_analysis(db, id, model);
  for (const auto& [product, members] : holders) MemberChange(db, product, {}, members).apply(db, product);
  return id;
}

void keep_analysis(Database& db, Id model, int analyzer, bool is_obstacle, const std::string& warning) {
  renew_usage_generation(db);
  db.run(R"(UPDATE models SET analyzer = ?1, is_obstacle = ?2, warnings = replace(warnings, ?3, '') || ?3
            WHERE id = ?4)",
         analyzer, is_obstacle, Lines{warning}, model);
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

Lines released_models_analyzed_otherwise(Database& db, int analyzer, Id product) {
  return db.rows<std::string>(R"(
      SELECT DISTINCT digest FROM releases r JOIN release_members ON release = r.id JOIN models m ON m.id = model
      WHERE analyzer != ? AND product = ?)",
                              analyzer, product);
}

std::vector<Unused> unused_models(Database& db, int64_t since) {
  return db.rows<Unused>(R"(
      SELECT digest, size, last_member_at, ?2 FROM models
      WHERE last_member_at <= ?1
        AND NOT EXISTS (SELECT 1 FROM members WHERE model = id)
        AND NOT EXISTS (SELECT 1 FROM release_members WHERE model = id))",
                         since, static_cast<int>(Unused::Kind::kModel));
}

std::optional<Lines> remove_unused_model(Database& db, const std::string& digest, int64_t since) {
  return db.row<Lines>(R"(
      DELETE FROM models WHERE digest = ? AND last_member_at <= ?
        AND NOT EXISTS (SELECT 1 FROM members WHERE model = id)
        AND NOT EXISTS (SELECT 1 FROM release_members WHERE model = id)
      RETURNING digest)",
                       digest, since);
}

}  // namespace opkiln::storage
