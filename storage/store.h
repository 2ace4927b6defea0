#pragma once

#include <string>
#include <vector>

#include "storage/blob_store.h"
#include "storage/catalog.h"

namespace opkiln::storage {

// A data folder, held by one process at a time.
class Store {
 public:
  // Creates it if need be, and clears away what a crash left.
  explicit Store(const Path& folder);

  Catalog& catalog() { return catalog_; }
  BlobStore& blobs() { return blobs_; }
  // For drafts and other files that need not outlive the process.
  Path scratch() const { return folder_ / "scratch"; }

  // Removes those of the blobs that no row names. While a backup or a check keeps them, a later call does.
  void sweep(const std::vector<std::string>& digests);

 private:
  Path folder_;
  Descriptor lock_;
  BlobStore blobs_;
  Catalog catalog_;
  std::vector<std::string> unswept_;  // Touched only inside a write to the catalog.
};

Path catalog_file(const Path& folder);
Path blob_folder(const Path& folder);
// As `catalog_file`, but throws std::runtime_error if there is none.
Path existing_catalog(const Path& folder);
// Creates the folder if need be. Throws std::runtime_error if another process holds it.
Descriptor lock_folder(const Path& folder);

// The bytes of all blobs that rows name.
int64_t stored_bytes(Database& db);

}  // namespace opkiln::storage
