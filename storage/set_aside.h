#pragma once

#include <chrono>

#include "storage/blob_store.h"

namespace opkiln::storage {

// Blobs that the catalog did not know at a start. A crash may have left them, or the catalog may be an older
// one and they the only copy of someone's model; so they wait here, each with the time at which it came.
class SetAside {
 public:
  explicit SetAside(Path folder) : folder_(std::move(folder)) {}

  const Path& folder() const { return folder_; }
  std::vector<std::string> list() const;
  BlobTotals totals() const;

  void take(const BlobStore& from, const std::string& digest);
  void give_back(BlobStore& to, const std::string& digest);
  // Deletes those that have been here for that long.
  BlobTotals expire(std::chrono::seconds period);

 private:
  Path folder_;
};

}  // namespace opkiln::storage
