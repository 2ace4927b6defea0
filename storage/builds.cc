#include "storage/builds.h"

namespace opkiln::storage {

static_assert(static_cast<int>(BuildState::kPending) == 0, "the statements below rely on it");

void put_build(Database& db, const BuildRecord& build) {
  db.run("REPLACE INTO builds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", build.key, build.target,
         static_cast<int>(build.state), build.requested_at, build.used_at, build.archive, build.size,
         build.selection, build.library, build.log);
}

std::optional<BuildRecord> find_build(Database& db, const std::string& key) {
  return db.row<BuildRecord>("SELECT * FROM builds WHERE key = ?", key);
}

Lines build_keys_starting(Database& db, const std::string& prefix) {
  return db.rows<std::string>("SELECT key FROM builds WHERE key >= ?1 AND key < ?1 || '~'", prefix);
}

std::vector<BuildRecord> list_builds(Database& db, int64_t limit) {
  return db.rows<BuildRecord>(R"(
      SELECT key, target, state, requested_at, used_at, archive, size, '', '', '' FROM builds
      ORDER BY requested_at DESC, rowid DESC LIMIT ?)",
                              limit ? limit : -1);
}

std::vector<BuildRecord> pending_builds(Database& db) {
  return db.rows<BuildRecord>("SELECT * FROM builds WHERE state = 0 ORDER BY rowid");
}

void mark_build_used(Database& db, const std::string& key, int64_t time) {
  db.run("UPDATE builds SET used_at = ? WHERE key = ?", time, key);
}

std::vector<Unused> unused_builds(Database& db, int64_t since) {
  return db.rows<Unused>(R"(
      SELECT key, size + (SELECT coalesce(sum(size), 0) FROM debug_files WHERE build = key), used_at, ?2
      FROM builds WHERE state <> 0 AND used_at <= ?1)",
                         since, static_cast<int>(Unused::Kind::kBuild));
}

std::optional<Lines> remove_unused_build(Database& db, const std::string& key, int64_t since) {
  const Lines symbols = db.rows<std::string>("SELECT digest FROM debug_files WHERE build = ?", key);
  auto blobs = db.row<Lines>(
      "DELETE FROM builds WHERE key = ? AND state <> 0 AND used_at <= ? RETURNING archive", key, since);
  if (blobs) blobs->insert(blobs->end(), symbols.begin(), symbols.end());
  return blobs;
}

void remove_build(Database& db, const std::string& key) { db.run("DELETE FROM builds WHERE key = ?", key); }

}  // namespace opkiln::storage
