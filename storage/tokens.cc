#include "storage/tokens.h"

#include <fcntl.h>

#include <set>

#include "storage/properties.h"
#include "support/text.h"

namespace opkiln::storage {

bool has_tokens(Database& db) {
  return db.row<bool>("SELECT 1 FROM tokens LIMIT 1").has_value() || has_lost_tokens(db);
}

std::optional<TokenRecord> find_token(Database& db, const std::string& digest) {
  return db.row<TokenRecord>(
      "SELECT name, rights, products, created_at, revoked_at FROM tokens WHERE digest = ?", digest);
}

std::vector<TokenRecord> list_tokens(Database& db) {
  return db.rows<TokenRecord>(
      "SELECT name, rights, products, created_at, revoked_at FROM tokens ORDER BY rowid");
}

bool add_token(Database& db, const std::string& digest, const std::string& name, int rights,
               const Lines& products) {
  return db
      .row<bool>(
          "INSERT OR IGNORE INTO tokens (digest, name, rights, products) VALUES (?, ?, ?, ?) RETURNING 1",
          digest, name, rights, products)
      .has_value();
}

bool revoke_token(Database& db, const std::string& name) {
  return db
      .row<bool>("UPDATE tokens SET revoked_at = unixepoch() WHERE name = ? AND revoked_at = 0 RETURNING 1",
                 name)
      .has_value();
}

void reconcile_tokens(Database& db, const Path& folder) {
  const Path file = folder / "revoked-tokens";
  const bool exists = std::filesystem::exists(file);
  if (!has_tokens(db)) {
    if (exists) note_lost_tokens(db);
    return;
  }
  const Lines lines = exists ? split(read_file(file), '\n') : Lines();
  const std::set listed(lines.begin(), lines.end());
  for (const std::string& digest : listed) {
    db.run("UPDATE tokens SET revoked_at = unixepoch() WHERE digest = ? AND revoked_at = 0", digest);
  }
  std::string further;
  for (const std::string& digest : db.rows<std::string>("SELECT digest FROM tokens WHERE revoked_at <> 0")) {
    if (!listed.contains(digest)) further += digest + '\n';
  }
  if (exists && further.empty()) return;
  write_all(Descriptor(file, O_WRONLY | O_CREAT | O_APPEND), further, file);
  sync_to_disk(file);
  sync_to_disk(folder);
}

}  // namespace opkiln::storage
