#pragma once

#include <atomic>
#include <set>
#include <string>
#include <vector>

#include "storage/blob_store.h"
#include "storage/catalog.h"
#include "storage/folder.h"
#include "storage/set_aside.h"

namespace opkiln::storage {

// A data folder, held by one process at a time. A blob is on disk before any row names it, and goes only
// after the removal of the last such row is on disk.
class Store {
 public:
  // While it lives, no blob, model or set of weights with its digest is collected.
  class Hold {
   public:
    Hold(Hold&& other) noexcept
        : store_(std::exchange(other.store_, nullptr)),
          digest_(std::move(other.digest_)),
          added_(other.added_) {}
    ~Hold();

   private:
    friend class Store;
    Hold(Store& store, std::string digest, bool added);

    Store* store_;
    std::string digest_;
    bool added_;
  };

  // Creates it if need be. Sets aside the blobs that the catalog does not know, and takes back those that it
  // does. Throws std::runtime_error if the folder has lost its catalog.
  explicit Store(const Path& folder);

  const Path& folder() const { return folder_; }
  Catalog& catalog() { return catalog_; }
  const BlobStore& blobs() const { return blobs_; }
  SetAside& set_aside() { return set_aside_; }
  // For drafts and other files that need not outlive the process.
  Path scratch() const { return folder_ / "scratch"; }

  [[nodiscard]] Hold hold(const std::string& digest) { return {*this, digest, false}; }
  bool is_held(const std::string& digest);
  // Makes the draft a blob, in place of any damaged one. Unless a row names it, it goes with the hold.
  [[nodiscard]] Hold add(Draft& draft);

  // Deletes those of the blobs that no row names. Where a hold or a backup keeps one, a later call does.
  // Returns the bytes that this one freed.
  int64_t sweep(const std::vector<std::string>& digests);

 private:
  void sort_out_blobs();
  bool is_named(const std::string& digest);
  int64_t sweep_one(const std::string& digest);

  Path folder_;
  Descriptor lock_;
  Catalog catalog_;
  BlobStore blobs_;
  SetAside set_aside_;
  std::atomic<bool> has_identity_ = false;

  std::mutex mutex_;
  std::multiset<std::string> held_;
  std::set<std::string> unswept_;
};

// The bytes of all blobs that rows name.
int64_t stored_bytes(Database& db);

}  // namespace opkiln::storage
