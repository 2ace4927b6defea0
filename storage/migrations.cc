#include "storage/migrations.h"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "storage/version4.h"

namespace opkiln::storage {
namespace {

// Times are Unix seconds. Lists are text with a newline after each item.
constexpr const char* kVersion1 = R"(
CREATE TABLE models (
  id INTEGER PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  size INTEGER NOT NULL,
  analyzer INTEGER NOT NULL,
  format INTEGER NOT NULL,
  global_types INTEGER NOT NULL,  -- A bit set, or -1.
  all_operators INTEGER NOT NULL,
  warnings TEXT NOT NULL,
  last_member_at INTEGER NOT NULL DEFAULT (unixepoch()),
  -- Equal signatures mean the same in models of equal context.
  context INTEGER AS (format + 256 * (global_types + 1)) STORED
) STRICT;

-- A fleet has a few thousand distinct rows of usage however many models it has, so each is stored once.
CREATE TABLE signatures (
  id INTEGER PRIMARY KEY,
  op TEXT NOT NULL,
  domain TEXT NOT NULL,
  version INTEGER NOT NULL,
  inputs TEXT NOT NULL,
  outputs TEXT NOT NULL,
  features INTEGER NOT NULL,
  origin INTEGER NOT NULL,
  UNIQUE (op, domain, version, inputs, outputs, features, origin)
) STRICT;

CREATE TABLE model_usage (
  model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  signature INTEGER NOT NULL REFERENCES signatures,
  nodes INTEGER NOT NULL,
  node_names TEXT NOT NULL,
  PRIMARY KEY (model, signature)
) STRICT, WITHOUT ROWID;

-- Each question that can be asked of a signature; '' stands for any. Counts of distinct members cannot be
-- summed from finer ones, so the coarse questions are counted too.
CREATE TABLE facets (
  id INTEGER PRIMARY KEY,
  domain TEXT NOT NULL,
  op TEXT NOT NULL,
  type TEXT NOT NULL,
  UNIQUE (domain, op, type)
) STRICT;

CREATE TABLE signature_facets (
  signature INTEGER NOT NULL REFERENCES signatures,
  facet INTEGER NOT NULL REFERENCES facets,
  PRIMARY KEY (signature, facet)
) STRICT, WITHOUT ROWID;

CREATE TABLE products (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  revision INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE members (
  product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
  name TEXT NOT NULL,
  model INTEGER NOT NULL REFERENCES models,
  PRIMARY KEY (product, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX members_by_model ON members (model);

-- The two rollups, which change with each member so that queries need not visit members.
CREATE TABLE product_facets (
  product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
  facet INTEGER NOT NULL REFERENCES facets,
  members INTEGER NOT NULL,
  nodes INTEGER NOT NULL,
  PRIMARY KEY (product, facet)
) STRICT, WITHOUT ROWID;

CREATE TABLE product_signatures (
  product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
  signature INTEGER NOT NULL REFERENCES signatures,
  context INTEGER NOT NULL,
  members INTEGER NOT NULL,
  first_member TEXT NOT NULL,  -- By name.
  PRIMARY KEY (product, signature, context)
) STRICT, WITHOUT ROWID;

CREATE TABLE history (
  product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
  revision INTEGER NOT NULL,
  change TEXT NOT NULL,  -- JSON.
  PRIMARY KEY (product, revision)
) STRICT;

CREATE TABLE product_targets (
  product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
  target TEXT NOT NULL,
  budget INTEGER NOT NULL DEFAULT 0,
  delivered_bytes INTEGER NOT NULL DEFAULT 0,
  delivered TEXT NOT NULL DEFAULT '',  -- JSON: the last library that was delivered.
  PRIMARY KEY (product, target)
) STRICT;

CREATE TABLE builds (
  key TEXT NOT NULL UNIQUE,
  target TEXT NOT NULL,
  state INTEGER NOT NULL,
  requested_at INTEGER NOT NULL,
  used_at INTEGER NOT NULL,
  archive TEXT NOT NULL,  -- A blob, or ''.
  size INTEGER NOT NULL,
  selection TEXT NOT NULL,
  library TEXT NOT NULL,  -- JSON.
  log TEXT NOT NULL
) STRICT;
CREATE INDEX builds_by_archive ON builds (archive);

CREATE TABLE releases (
  id INTEGER PRIMARY KEY,
  product INTEGER NOT NULL REFERENCES products,
  name TEXT NOT NULL,
  revision INTEGER NOT NULL,
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  retired INTEGER NOT NULL DEFAULT 0,
  UNIQUE (product, name)
) STRICT;

CREATE TABLE release_exports (
  release INTEGER PRIMARY KEY REFERENCES releases,
  optimization INTEGER NOT NULL,
  config TEXT NOT NULL,
  ort_header TEXT NOT NULL,
  opkiln_header TEXT NOT NULL,
  selection TEXT NOT NULL
) STRICT;

CREATE TABLE release_members (
  release INTEGER NOT NULL REFERENCES releases,
  name TEXT NOT NULL,
  model INTEGER NOT NULL REFERENCES models,
  PRIMARY KEY (release, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX release_members_by_model ON release_members (model);

CREATE TABLE release_bundles (
  release INTEGER NOT NULL REFERENCES releases,
  target TEXT NOT NULL,
  archive TEXT NOT NULL,  -- A blob.
  size INTEGER NOT NULL,
  library_bytes INTEGER NOT NULL,
  manifest TEXT NOT NULL,  -- JSON.
  PRIMARY KEY (release, target)
) STRICT;
CREATE INDEX release_bundles_by_archive ON release_bundles (archive);
)";

constexpr const char* kVersion2 = R"(
CREATE TABLE tokens (
  digest TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  rights INTEGER NOT NULL,
  products TEXT NOT NULL,  -- None means all.
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  revoked_at INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX valid_tokens ON tokens (name) WHERE revoked_at = 0;
)";

constexpr const char* kVersion3 = R"(
-- What the catalog knows about itself.
CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

ALTER TABLE products ADD ort_version TEXT NOT NULL DEFAULT '';
ALTER TABLE product_targets ADD drop_in_budget INTEGER NOT NULL DEFAULT 0;
ALTER TABLE releases ADD ort_version TEXT NOT NULL DEFAULT '1.26';
ALTER TABLE releases ADD request_key TEXT NOT NULL DEFAULT '';
-- A twin has the kernels of a release's libraries, for a target on which they can be tried.
ALTER TABLE release_bundles ADD is_twin INTEGER NOT NULL DEFAULT 0;
-- Of the file that an outline stands for, or ''.
ALTER TABLE models ADD whole_digest TEXT NOT NULL DEFAULT '';
ALTER TABLE models ADD whole_size INTEGER NOT NULL DEFAULT 0;

-- By these, interned usage that nothing refers to is found and removed.
CREATE INDEX model_usage_by_signature ON model_usage (signature);
CREATE INDEX product_signatures_by_signature ON product_signatures (signature);
CREATE INDEX signature_facets_by_facet ON signature_facets (facet);
CREATE INDEX product_facets_by_facet ON product_facets (facet);
)";

// Migration N leads to version N. One that has been released never changes: add to the end.
constexpr std::array<void (*)(Database&), kNewestVersion> kMigrations{
    [](Database& db) { db.run_script(kVersion1); },
    [](Database& db) { db.run_script(kVersion2); },
    [](Database& db) { db.run_script(kVersion3); },
    migrate_to_version4,
};

}  // namespace

size_t known_version(Database& db) {
  const auto found = db.row<size_t>("PRAGMA user_version").value_or(0);
  if (found > kMigrations.size()) {
    throw std::runtime_error(fmt::format(
        "the catalog is of version {}, from a newer server; this one knows {}", found, kMigrations.size()));
  }
  return found;
}

void migrate(Database& db) {
  for (size_t version = known_version(db) + 1; version <= kMigrations.size(); ++version) {
    kMigrations[version - 1](db);
    db.run_script(fmt::format("PRAGMA user_version = {}", version));
  }
}

}  // namespace opkiln::storage
