#include "storage/releases.h"

#include <fmt/core.h>

namespace opkiln::storage {
namespace {

constexpr std::string_view kReleaseColumns =
    "id, name, revision, created_at, retired, ort_version, request_key, architectures, custom_ops";

}  // namespace

Footprint with_release(Database& db, Id product, const std::vector<MemberRecord>& members,
                       const std::vector<BundleRecord>& bundles) {
  Footprint stored(db, product, Measure::kStored);
  for (const MemberRecord& member : members)
    stored.add(db, files_of(member.model, member.weights, Measure::kStored));
  for (const BundleRecord& bundle : bundles) {
    stored.add(db, {{bundle.archive, bundle.size}});
    for (const DebugFileRecord& file : bundle.debug_files) stored.add(db, {{file.digest, file.size}});
  }
  return stored;
}

ReleaseRecord add_release(Database& db, const ProductRecord& product, const ReleaseRecord& wanted,
                          const std::vector<MemberRecord>& members, const ReleaseExports& exports,
                          const std::vector<BundleRecord>& bundles) {
  const std::string insert = fmt::format(R"(
      INSERT INTO releases (product, name, revision, ort_version, request_key, architectures, custom_ops)
      VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING {})",
                                         kReleaseColumns);
  ReleaseRecord release =
      db.row<ReleaseRecord>(insert, product.id, wanted.name, product.revision, wanted.ort_version,
                            wanted.request_key, wanted.architectures, wanted.custom_ops)
          .value();
  db.run("INSERT INTO release_exports VALUES (?, ?, ?, ?, ?, ?)", release.id, exports.optimization,
         exports.config, exports.ort_header, exports.opkiln_header, exports.selection);
  for (const MemberRecord& member : members) {
    db.run(
        "INSERT INTO release_members VALUES (?, ?, (SELECT id FROM models WHERE digest = ?), nullif(?, 0))",
        release.id, member.name, member.model.digest, find_weights(db, member.weights).value());
  }
  for (const BundleRecord& bundle : bundles) {
    db.run("INSERT INTO release_bundles VALUES (?, ?, ?, ?, ?, ?, ?, ?)", release.id, bundle.target,
           bundle.archive, bundle.size, bundle.library_bytes, bundle.manifest, bundle.is_twin,
           bundle.drop_in_bytes);
    add_debug_files_of_release(db, release.id, bundle.debug_files);
  }
  with_release(db, product.id, members, bundles).apply(db, product.id);
  return release;
}

void retire_release(Database& db, Id release) {
  db.run("UPDATE releases SET retired = TRUE WHERE id = ?", release);
}

std::vector<ReleaseRecord> list_releases(Database& db, Id product) {
  return db.rows<ReleaseRecord>(
      fmt::format("SELECT {} FROM releases WHERE product = ? ORDER BY id", kReleaseColumns), product);
}

std::vector<MemberRecord> release_members(Database& db, Id release) {
  return members_from(db, "release_members WHERE release = ?", release);
}

std::optional<MemberRecord> find_release_member(Database& db, Id release, const std::string& name) {
  std::vector<MemberRecord> found =
      members_from(db, "release_members WHERE release = ? AND name = ?", release, name);
  if (found.empty()) return {};
  return std::move(found.front());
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
    SELECT target, archive, size, library_bytes, manifest, is_twin, drop_in_bytes FROM release_bundles
    WHERE release = ? AND is_twin = ? ORDER BY target)";

std::vector<BundleRecord> release_bundles(Database& db, Id release) {
  return db.rows<BundleRecord>(kBundlesOfRelease, release, false);
}

std::optional<BundleRecord> release_twin(Database& db, Id release) {
  return db.row<BundleRecord>(kBundlesOfRelease, release, true);
}

}  // namespace opkiln::storage
