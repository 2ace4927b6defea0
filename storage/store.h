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

  // Removes those of the blobs that no row names.
  void sweep(const std::vector<std::string>& digests);

 private:
  Path folder_;
  Descriptor lock_;
  BlobStore blobs_;
  Catalog catalog_;
};

// The bytes of all blobs that rows name.
int64_t stored_bytes(Database& db);

}  // namespace opkiln::storage
