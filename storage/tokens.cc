#include "storage/tokens.h"

#include <fcntl.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>
#include <stdexcept>

#include "storage/properties.h"
#include "support/sha256.h"

namespace opkiln::storage {
namespace {

using Digests = std::set<std::string>;

Digests words_in(const Path& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string text = read_file(file);
  std::istringstream words(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  return {std::istream_iterator<std::string>(words), {}};
}

// Returns the revoked ones that are not among these.
Lines revoke_all(Database& db, const Digests& digests) {
  for (const std::string& digest : digests)
    db.run("UPDATE tokens SET revoked_at = unixepoch() WHERE digest = ? AND revoked_at = 0", digest);
  Lines others = db.rows<std::string>("SELECT digest FROM tokens WHERE revoked_at <> 0");
  std::erase_if(others, [&](const std::string& digest) { return digests.contains(digest); });
  return others;
}

}  // namespace

bool has_tokens(Database& db) {
  return db.row<bool>("SELECT 1 FROM tokens LIMIT 1").has_value() || has_lost_tokens(db) ||
         has_trusted_issuer(db);
}

std::optional<TokenRecord> find_token(Database& db, const std::string& digest) {
  return db.row<TokenRecord>(
      "SELECT name, rights, products, created_at, revoked_at, is_suspended, expires_at FROM tokens WHERE "
      "digest = ?",
      digest);
}

std::vector<TokenRecord> list_tokens(Database& db) {
  return db.rows<TokenRecord>(
      "SELECT name, rights, products, created_at, revoked_at, is_suspended, expires_at FROM tokens ORDER BY "
      "rowid");
}

bool add_token(Database& db, const std::string& digest, const std::string& name, int rights,
               const Lines& products, int64_t expires_at) {
  db.run(R"(UPDATE tokens SET revoked_at = expires_at
            WHERE name = ? AND revoked_at = 0 AND expires_at BETWEEN 1 AND unixepoch())",
         name);
  return db
      .row<bool>(
          R"(INSERT OR IGNORE INTO tokens (digest, name, rights, products, expires_at)
                    VALUES (?, ?, ?, ?, ?) RETURNING 1)",
          digest, name, rights, products, expires_at)
      .has_value();
}

bool revoke_token(Database& db, const std::string& name) {
  return db
      .row<bool>("UPDATE tokens SET revoked_at = unixepoch() WHERE name = ? AND revoked_at = 0 RETURNING 1",
                 name)
      .has_value();
}

void suspend_tokens(Database& db) { db.run("UPDATE tokens SET is_suspended = TRUE"); }

bool confirm_token(Database& db, const std::string& name) {
  return db
      .row<bool>("UPDATE tokens SET is_suspended = FALSE WHERE name = ? AND revoked_at = 0 RETURNING 1", name)
      .has_value();
}

void confirm_tokens_but(Database& db, const Path& revocations) {
  const Digests listed = words_in(revocations);
  if (!std::ranges::all_of(listed, is_digest))
    throw std::runtime_error(revocations.string() + " is not a data folder's file revoked-tokens");
  if (!revoke_all(db, listed).empty()) {
    throw std::runtime_error(
        revocations.string() +
        " lacks a revocation that the catalog knows, so it is older or another server's");
  }
  db.run("UPDATE tokens SET is_suspended = FALSE");
}

void reconcile_tokens(Database& db, const Path& folder) {
  const Path file = folder / "revoked-tokens";
  const bool exists = std::filesystem::exists(file);
  if (!has_tokens(db)) {
    if (exists) note_lost_tokens(db);
    return;
  }
  std::string further;
  for (const std::string& digest : revoke_all(db, exists ? words_in(file) : Digests()))
    further += digest + '\n';
  if (exists && further.empty()) return;
  write_all(Descriptor(file, O_WRONLY | O_CREAT | O_APPEND), further, file);
  sync_to_disk(file);
  sync_to_disk(folder);
}

}  // namespace opkiln::storage
