#include "storage/properties.h"

#include "support/sha256.h"

namespace opkiln::storage {
namespace {

constexpr size_t kRandomBytes = 16;

// Empty also in a catalog that has not been upgraded, as an old backup's.
std::string property(Database& db, std::string_view name) {
  if (!db.row<bool>("SELECT 1 FROM sqlite_schema WHERE name = 'properties'")) return "";
  return db.row<std::string>("SELECT value FROM properties WHERE name = ?", name).value_or("");
}

void set_property(Database& db, std::string_view name, std::string_view value) {
  db.run("REPLACE INTO properties VALUES (?, ?)", name, value);
}

}  // namespace

std::string identity(Database& db) { return property(db, "identity"); }

void ensure_identity(Database& db) {
  if (identity(db).empty()) set_property(db, "identity", random_hex(kRandomBytes));
}

std::string usage_generation(Database& db) { return property(db, "usage generation"); }

void renew_usage_generation(Database& db) { set_property(db, "usage generation", random_hex(kRandomBytes)); }

bool has_lost_tokens(Database& db) { return !property(db, "lost tokens").empty(); }

void note_lost_tokens(Database& db) { set_property(db, "lost tokens", "yes"); }

bool has_trusted_issuer(Database& db) { return !property(db, "trusted issuer").empty(); }

void note_trusted_issuer(Database& db) { set_property(db, "trusted issuer", "yes"); }

}  // namespace opkiln::storage
