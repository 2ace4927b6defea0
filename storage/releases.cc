#include "storage/releases.h"

#include <fmt/core.h>

namespace opkiln::storage {

ReleaseRecord add_release(Database& db, const ProductRecord& product, const ReleaseRecord& wanted,
                          const std::vector<MemberRecord>& members, const ReleaseExports& exports,
                          const std::vector<BundleRecord>& bundles) {
  ReleaseRecord release =
      db.row<ReleaseRecord>(R"(
      INSERT INTO releases (product, name, revision, ort_version, request_key) VALUES (?, ?, ?, ?, ?)
      RETURNING id, name, revision, created_at, retired, ort_version, request_key)",
                            product.id, wanted.name, product.revision, wanted.ort_version, wanted.request_key)
          .value();
  db.run("INSERT INTO release_exports VALUES (?, ?, ?, ?, ?, ?)", release.id, exports.optimization,
         exports.config, exports.ort_header, exports.opkiln_header, exports.selection);
  for (const MemberRecord& member : members) {
    db.run("INSERT INTO release_members VALUES (?, ?, (SELECT id FROM models WHERE digest = ?))", release.id,
           member.name, member.digest);
  }
  for (const BundleRecord& bundle : bundles) {
    db.run("INSERT INTO release_bundles VALUES (?, ?, ?, ?, ?, ?, ?)", release.id, bundle.target,
           bundle.archive, bundle.size, bundle.library_bytes, bundle.manifest, bundle.is_twin);
  }
  return release;
}

void retire_release(Database& db, Id release) {
  db.run("UPDATE releases SET retired = TRUE WHERE id = ?", release);
}

std::vector<ReleaseRecord> list_releases(Database& db, Id product) {
  return db.rows<ReleaseRecord>(
      "SELECT id, name, revision, created_at, retired, ort_version, request_key FROM releases WHERE product "
      "= ? ORDER BY id",
      product);
}

std::vector<MemberRecord> release_members(Database& db, Id release) {
  return db.rows<MemberRecord>(
      fmt::format("SELECT {} FROM release_members JOIN models ON id = model WHERE release = ? ORDER BY name",
                  kMemberColumns),
      release);
}

ReleaseExports release_exports(Database& db, Id release) {
  return db
      .row<ReleaseExports>(
          "SELECT optimization, config, ort_header, opkiln_header, selection FROM release_exports WHERE "
          "release = ?",
          release)
      .value();
}

constexpr const char* kBundlesOfRelease = R"(
    SELECT target, archive, size, library_bytes, manifest, is_twin FROM release_bundles
    WHERE release = ? AND is_twin = ? ORDER BY target)";

std::vector<BundleRecord> release_bundles(Database& db, Id release) {
  return db.rows<BundleRecord>(kBundlesOfRelease, release, false);
}

std::optional<BundleRecord> release_twin(Database& db, Id release) {
  return db.row<BundleRecord>(kBundlesOfRelease, release, true);
}

}  // namespace opkiln::storage
