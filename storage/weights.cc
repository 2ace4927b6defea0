#include "storage/weights.h"

#include <fmt/core.h>

#include "support/sha256.h"

namespace opkiln::storage {
namespace {

constexpr std::string_view kIsUnused = R"(
    last_member_at <= ?1
    AND NOT EXISTS (SELECT 1 FROM members WHERE weights = id)
    AND NOT EXISTS (SELECT 1 FROM release_members WHERE weights = id))";

}  // namespace

std::string key_of(const Weights& weights) {
  Sha256 hash;
  for (const auto& [location, digest, size, withheld] : weights)
    hash.update(fmt::format("{} {} {} {} {}\n", location.size(), location, digest, size, withheld));
  return hash.finish();
}

Weights weights_with_id(Database& db, Id weights) {
  if (weights == 0) return {};
  return db.rows<WeightFile>(
      "SELECT location, digest, size, withheld FROM weight_files WHERE weights = ? ORDER BY location",
      weights);
}

std::optional<Id> find_weights(Database& db, const Weights& weights) {
  if (weights.empty()) return 0;
  return db.row<Id>("SELECT id FROM weights WHERE key = ?", key_of(weights));
}

void add_weights(Database& db, const Weights& weights) {
  const Id id = db.row<Id>("INSERT INTO weights (key) VALUES (?) RETURNING id", key_of(weights)).value();
  for (const auto& [location, digest, size, withheld] : weights)
    db.run("INSERT INTO weight_files VALUES (?, ?, ?, ?, ?)", id, location, digest, size, withheld);
}

bool is_weights_blob(Database& db, const std::string& digest) {
  return db.row<bool>("SELECT 1 FROM weight_files WHERE digest = ? AND NOT withheld LIMIT 1", digest)
      .has_value();
}

std::vector<Unused> unused_weights(Database& db, int64_t since) {
  static const std::string sql = fmt::format(R"(
      SELECT key, (SELECT sum(size) FROM (
               SELECT DISTINCT digest, size FROM weight_files own WHERE weights = id AND NOT withheld
                 AND NOT EXISTS (
                   SELECT 1 FROM weight_files WHERE digest = own.digest AND NOT withheld AND weights <> id))),
             last_member_at, ?2
      FROM weights WHERE {})",
                                             kIsUnused);
  return db.rows<Unused>(sql, since, static_cast<int>(Unused::Kind::kWeights));
}

std::optional<Lines> remove_unused_weights(Database& db, const std::string& key, int64_t since) {
  const auto id =
      db.row<Id>(fmt::format("SELECT id FROM weights WHERE {} AND key = ?2", kIsUnused), since, key);
  if (!id) return {};
  Lines blobs = db.rows<std::string>(
      "SELECT DISTINCT digest FROM weight_files WHERE weights = ? AND NOT withheld", *id);
  db.run("DELETE FROM weights WHERE id = ?", *id);
  return blobs;
}

}  // namespace opkiln::storage
