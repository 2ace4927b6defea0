#include "storage/tokens.h"

namespace opkiln::storage {

bool has_tokens(Database& db) { return db.row<bool>("SELECT 1 FROM tokens LIMIT 1").has_value(); }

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

}  // namespace opkiln::storage
