#include "storage/backup.h"

#include <fmt/core.h>

#include <stdexcept>

#include "storage/folder.h"
#include "storage/migrations.h"
#include "storage/rollups.h"
#include "storage/tokens.h"
#include "support/text.h"

namespace opkiln::storage {
namespace {

namespace fs = std::filesystem;

struct NamedBlob {
  std::string digest;
  int64_t size = 0;
  std::string holder;  // For people.
};

std::vector<NamedBlob> named_blobs(Database& db) {
  return db.rows<NamedBlob>(R"(
      SELECT digest, size, coalesce(
        (SELECT p.name || '/' || m.name FROM members m JOIN products p ON p.id = product WHERE model = models.id),
        (SELECT name FROM release_members WHERE model = models.id), 'a removed model') FROM models
      UNION ALL SELECT digest, size, location || ' of ' || coalesce(
        (SELECT p.name || '/' || m.name FROM members m JOIN products p ON p.id = product WHERE weights = f.weights),
        (SELECT name FROM release_members WHERE weights = f.weights), 'a removed model')
        FROM weight_files f WHERE NOT withheld GROUP BY digest
      UNION ALL SELECT digest, size, 'symbols of ' || coalesce(max(p.name || '@' || r.name), 'build ' || max(build))
        FROM debug_files LEFT JOIN releases r ON r.id = release LEFT JOIN products p ON p.id = product GROUP BY digest
      UNION ALL SELECT archive, size, 'build ' || key FROM builds WHERE archive <> ''
      UNION ALL SELECT archive, size, p.name || '@' || r.name || ' for ' || target
        FROM release_bundles JOIN releases r ON r.id = release JOIN products p ON p.id = product)");
}

std::string fault_of(const NamedBlob& blob, std::string_view state) {
  return fmt::format("blob {} ({}) is {}", blob.digest, blob.holder, state);
}

struct Inspection {
  Lines faults;
  std::vector<NamedBlob> blobs;
};

// An older catalog is read as its upgrade would leave it, and stays as it is.
Inspection inspect(Database& catalog) {
  return catalog.dry_run([](Database& db) -> Inspection {
    Lines faults = db.rows<std::string>(
        "SELECT 'catalog: ' || integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'");
    if (!faults.empty()) return {faults};
    migrate(db);
    faults =
        db.rows<std::string>(R"(SELECT DISTINCT 'catalog: rows of ' || "table" || ' name missing ' || parent
                                     FROM pragma_foreign_key_check)");
    for (const std::string& product : products_with_wrong_sums(db))
      faults.push_back(fmt::format("catalog: the usage of {} is not the sum of its members'", product));
    for (const std::string& product : products_with_wrong_footprints(db))
      faults.push_back(fmt::format("catalog: the bytes of {} are not the sum of its files'", product));
    return {faults, named_blobs(db)};
  });
}

enum class Upgrade : bool { kNo, kYes };

std::vector<NamedBlob> take_snapshot(Database& source, const Path& file, Upgrade upgrade,
                                     const ShouldStop& should_stop) {
  const Database::Interruptible copying(source, should_stop);
  source.run("VACUUM INTO ?", file.string());
  Database snapshot(file);
  const Database::Interruptible checking(snapshot, should_stop);
  snapshot.run_script("PRAGMA foreign_keys = ON; DELETE FROM builds; PRAGMA foreign_keys = OFF");
  Inspection found = inspect(snapshot);
  if (!found.faults.empty()) throw std::runtime_error(join(found.faults, "\n"));
  if (upgrade == Upgrade::kYes) snapshot.transaction("BEGIN", migrate);
  if (known_version(snapshot) == kNewestVersion) suspend_tokens(snapshot);
  return std::move(found.blobs);
}

// False if the earlier backup lacks the blob, or its file system has no links.
bool link_blob(const std::string& digest, const BlobStore& earlier, BlobStore& to, const Path& scratch,
               const ShouldStop& should_stop) {
  if (earlier.check(digest, should_stop) != BlobState::kSound) return false;
  std::error_code failure;
  fs::create_hard_link(earlier.path(digest), scratch / digest, failure);
  if (!failure) to.move_in(scratch / digest, digest);
  return !failure;
}

void copy_blob(const NamedBlob& blob, const BlobStore& from, BlobStore& to, const Path& scratch,
               const ShouldStop& should_stop) {
  if (!fs::exists(from.path(blob.digest))) throw std::runtime_error(fault_of(blob, "missing"));
  Draft draft(scratch);
  read_in_pieces(from.path(blob.digest), [&](std::string_view piece) {
    heed(should_stop);
    draft.append(piece);
  });
  if (draft.finish() != blob.digest) throw std::runtime_error(fault_of(blob, "damaged"));
  to.add(draft);
}

BlobTotals totals_of(const std::vector<NamedBlob>& blobs) {
  BlobTotals totals{static_cast<int64_t>(blobs.size())};
  for (const NamedBlob& blob : blobs) totals.bytes += blob.size;
  return totals;
}

BlobTotals copy(const Path& from, const Path& to, Upgrade upgrade, const std::optional<Path>& earlier,
                const ShouldStop& should_stop) {
  Database source(existing_catalog(from));
  known_version(source);
  const Descriptor lock = lock_folder(to);
  if (has_catalog(to) || fs::exists(catalog_file(to) += "-wal")) {
    throw std::runtime_error(to.string() + " already holds a catalog; give a new or empty folder");
  }
  const BlobStore originals(blob_folder(from));
  BlobStore copies(blob_folder(to));
  const TemporaryFolder scratch(to);
  const Path snapshot = catalog_file(scratch.path());

  const Descriptor kept = originals.keep_all();
  const std::vector<NamedBlob> blobs = take_snapshot(source, snapshot, upgrade, should_stop);
  const BlobStore linkable(blob_folder(earlier.value_or(to)));
  for (const NamedBlob& blob : blobs) {
    if (copies.check(blob.digest, should_stop) == BlobState::kSound) continue;
    if (earlier && link_blob(blob.digest, linkable, copies, scratch.path(), should_stop)) continue;
    copy_blob(blob, originals, copies, scratch.path(), should_stop);
  }
  sync_to_disk(snapshot);
  fs::rename(snapshot, catalog_file(to));
  sync_to_disk(to);
  return totals_of(blobs);
}

}  // namespace

BlobTotals copy_store(const Path& from, const Path& to, const std::optional<Path>& earlier,
                      const ShouldStop& should_stop) {
  return copy(from, to, Upgrade::kNo, earlier, should_stop);
}

BlobTotals restore_store(const Path& backup, const Path& to) {
  return copy(backup, to, Upgrade::kYes, {}, never);
}

Verdict verify_store(const Path& folder) {
  Database db(existing_catalog(folder));
  known_version(db);
  const BlobStore store(blob_folder(folder));
  const Descriptor kept = store.keep_all();
  const auto [faults, blobs] = inspect(db);
  Verdict verdict{.faults = faults};
  for (const NamedBlob& blob : blobs) {
    BlobState state = store.check(blob.digest);
    if (state == BlobState::kSound && std::cmp_not_equal(fs::file_size(store.path(blob.digest)), blob.size))
      state = BlobState::kDamaged;
    if (state != BlobState::kSound) verdict.faults.push_back(fault_of(blob, name_of(state)));
  }
  verdict.blobs = totals_of(blobs);
  return verdict;
}

}  // namespace opkiln::storage
