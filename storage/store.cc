#include "storage/store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <stdexcept>

namespace opkiln::storage {
namespace {

bool names_blob(Database& db, const std::string& digest) {
  return db
      .row<bool>(R"(SELECT 1 FROM models WHERE digest = ?1
                    UNION SELECT 1 FROM builds WHERE archive = ?1
                    UNION SELECT 1 FROM release_bundles WHERE archive = ?1)",
                 digest)
      .has_value();
}

}  // namespace

Path catalog_file(const Path& folder) { return folder / "catalog.sqlite"; }

Path blob_folder(const Path& folder) { return folder / "blobs"; }

Path existing_catalog(const Path& folder) {
  if (std::filesystem::exists(catalog_file(folder))) return catalog_file(folder);
  throw std::runtime_error(folder.string() + " holds no catalog");
}

Descriptor lock_folder(const Path& folder) {
  std::filesystem::create_directories(folder);
  Descriptor lock(folder / "lock", O_RDWR | O_CREAT);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error("another server is using " + folder.string());
  }
  return lock;
}

Store::Store(const Path& folder)
    : folder_(std::filesystem::absolute(folder)),
      lock_(lock_folder(folder_)),
      blobs_(blob_folder(folder_)),
      catalog_(catalog_file(folder_)) {
  std::filesystem::remove_all(scratch());
  std::filesystem::create_directory(scratch());
  sync_to_disk(folder_);
  // Blobs beside an empty catalog are more likely all that is left of a lost one than the litter of a crash.
  if (catalog_.read(stored_bytes) > 0) sweep(blobs_.list());
}

void Store::sweep(const std::vector<std::string>& digests) {
  catalog_.write([&](Database& db) {
    unswept_.insert(unswept_.end(), digests.begin(), digests.end());
    const auto lock = blobs_.try_lock_for_removal();
    if (!lock) return;
    for (const std::string& digest : std::exchange(unswept_, {})) {
      if (!names_blob(db, digest)) blobs_.remove(digest);
    }
  });
}

int64_t stored_bytes(Database& db) {
  return db
      .row<int64_t>(R"(SELECT sum(size) FROM (SELECT size FROM models UNION ALL SELECT size FROM builds
                                              UNION ALL SELECT size FROM release_bundles))")
      .value_or(0);
}

}  // namespace opkiln::storage
