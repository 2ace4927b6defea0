#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/sha256.h"

namespace opkiln::storage {

// A file on its way into the store, hashed as it is written. Unless the store takes it, it leaves no trace.
class Draft {
 public:
  explicit Draft(const Path& folder);
  Draft(const Draft&) = delete;
  ~Draft();

  void append(std::string_view bytes);
  // Ends the writing, and gives the digest.
  const std::string& finish();
  // Waits for the disk. Calling it ahead of BlobStore::add keeps that wait out of a transaction.
  void sync();

  const Path& path() const { return path_; }
  uint64_t size() const { return size_; }

 private:
  std::string path_template_;
  Descriptor file_;
  Path path_;
  Sha256 hash_;
  std::string digest_;
  uint64_t size_ = 0;
  bool synced_ = false;

  friend class BlobStore;
};

// Files under their SHA-256. Call `add` and `remove` inside a write to the catalog: its lock keeps a blob
// from going while a row that names it is on its way, and a blob is then on disk before that row.
class BlobStore {
 public:
  explicit BlobStore(Path folder);

  void add(Draft& draft);
  void remove(const std::string& digest);

  Path path(const std::string& digest) const;
  FileView open(const std::string& digest) const { return FileView(path(digest)); }
  std::vector<std::string> list() const;

  // For a reader in any process: while the result lives, `try_lock_for_removal` gives nothing.
  [[nodiscard]] Descriptor keep_all() const;
  [[nodiscard]] std::optional<Descriptor> try_lock_for_removal() const;

 private:
  Path folder_;
};

}  // namespace opkiln::storage
