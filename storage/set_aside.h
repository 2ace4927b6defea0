#pragma once

#include <ctime>

#include "storage/blob_store.h"

namespace opkiln::storage {

// Blobs that the catalog did not know at a start. A crash may have left them, or the catalog may be an older
// one and they the only copy of someone's model; so they wait here until an operator deletes them.
class SetAside {
 public:
  explicit SetAside(Path folder) : folder_(std::move(folder)) {}

  struct Blob {
    std::string digest;
    int64_t size = 0;
    std::time_t since = 0;
  };

  const Path& folder() const { return folder_; }
  std::vector<Blob> list() const;  // By digest.
  BlobTotals totals() const;

  void take(const BlobStore& from, const std::string& digest);
  void give_back(BlobStore& to, const std::string& digest);
  void remove(const std::string& digest);

 private:
  Path folder_;
};

}  // namespace opkiln::storage
