#include "storage/store.h"

#include <fcntl.h>

#include "storage/properties.h"
#include "storage/tokens.h"

namespace opkiln::storage {
namespace {

bool names_blob(Database& db, const std::string& digest) {
  return db
      .row<bool>(R"(SELECT 1 FROM models WHERE digest = ?1
                    UNION SELECT 1 FROM weight_files WHERE digest = ?1 AND NOT withheld
                    UNION SELECT 1 FROM debug_files WHERE digest = ?1
                    UNION SELECT 1 FROM builds WHERE archive = ?1
                    UNION SELECT 1 FROM release_bundles WHERE archive = ?1)",
                 digest)
      .has_value();
}

}  // namespace

Store::Hold::Hold(Store& store, std::string digest, bool added)
    : store_(&store), digest_(std::move(digest)), added_(added) {
  const std::lock_guard lock(store.mutex_);
  store.held_.insert(digest_);
}

Store::Hold::~Hold() {
  if (store_ == nullptr) return;
  try {
    {
      const std::lock_guard lock(store_->mutex_);
      store_->held_.erase(store_->held_.find(digest_));
    }
    if (added_ && !store_->is_named(digest_)) store_->sweep_one(digest_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next start sets the blob aside.
  }
}

Store::Store(const Path& folder)
    : folder_(std::filesystem::absolute(folder)),
      lock_(lock_folder(folder_)),
      catalog_(existing_or_new_catalog(folder_)),
      blobs_(blob_folder(folder_)),
      set_aside_(set_aside_folder(folder_)) {
  std::filesystem::remove_all(scratch());
  std::filesystem::create_directory(scratch());
  sync_to_disk(blob_folder(folder_));
  sync_to_disk(folder_);
  catalog_.write([&](Database& db) {
    reconcile_tokens(db, folder_);
    if (stored_bytes(db) > 0) ensure_identity(db);
  });
  sort_out_blobs();
}

void Store::sort_out_blobs() {
  catalog_.read([&](Database& db) {
    for (const SetAside::Blob& blob : set_aside_.list()) {
      if (names_blob(db, blob.digest)) set_aside_.give_back(blobs_, blob.digest);
    }
    // A backup that began before this start may still want them. They then stay until the next.
    const auto lock = blobs_.try_lock_for_removal();
    if (!lock) return;
    for (const std::string& digest : blobs_.list()) {
      if (!names_blob(db, digest)) set_aside_.take(blobs_, digest);
    }
  });
}

bool Store::is_named(const std::string& digest) {
  return catalog_.read([&](Database& db) { return names_blob(db, digest); });
}

bool Store::is_held(const std::string& digest) {
  const std::lock_guard lock(mutex_);
  return held_.contains(digest);
}

Store::Hold Store::add(Draft& draft) {
  // So that a crash in the very first upload does not leave what looks like a lost catalog.
  if (!has_identity_) catalog_.write(ensure_identity);
  has_identity_ = true;
  Hold hold(*this, draft.finish(), true);
  blobs_.add(draft);
  return hold;
}

int64_t Store::sweep(const std::vector<std::string>& digests) {
  std::unique_lock lock(mutex_);
  std::set<std::string> due = std::exchange(unswept_, {});
  lock.unlock();
  due.insert(digests.begin(), digests.end());
  int64_t freed = 0;
  for (const std::string& digest : due) freed += sweep_one(digest);
  return freed;
}

int64_t Store::sweep_one(const std::string& digest) {
  // Freeing a large file takes time. While it is open, that is put off until after the lock.
  const Descriptor open_file(open(blobs_.path(digest).c_str(), O_RDONLY | O_CLOEXEC));
  if (open_file.number() < 0 && errno == ENOENT) return 0;
  const std::lock_guard lock(mutex_);
  const auto no_backup = blobs_.try_lock_for_removal();
  if (!no_backup || held_.contains(digest)) {
    unswept_.insert(digest);
    return 0;
  }
  std::error_code gone;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(blobs_.path(digest), gone));
  return !is_named(digest) && std::filesystem::remove(blobs_.path(digest)) ? size : 0;
}

int64_t stored_bytes(Database& db) {
  return db
      .row<int64_t>(R"(SELECT sum(size) FROM (
          SELECT size FROM models UNION ALL SELECT size FROM builds UNION ALL SELECT size FROM release_bundles
          UNION ALL SELECT size FROM debug_files GROUP BY digest
          UNION ALL SELECT size FROM weight_files WHERE NOT withheld GROUP BY digest))")
      .value_or(0);
}

}  // namespace opkiln::storage
