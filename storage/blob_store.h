#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/sha256.h"
#include "support/should_stop.h"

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

  const Path& path() const { return path_; }
  uint64_t size() const { return size_; }

 private:
  std::string path_template_;
  Descriptor file_;
  Path path_;
  Sha256 hash_;
  std::string digest_;
  uint64_t size_ = 0;

  friend class BlobStore;
};

enum class BlobState { kSound, kMissing, kDamaged };

inline const char* name_of(BlobState state) {
  return state == BlobState::kSound ? "sound" : state == BlobState::kMissing ? "missing" : "damaged";
}

struct BlobTotals {
  int64_t count = 0, bytes = 0;
};

// Files under their SHA-256, for any number of threads. Store decides when one may come or go.
class BlobStore {
 public:
  explicit BlobStore(const Path& folder);

  // Each takes the place of any blob with that digest, and is on disk when it returns.
  void add(Draft& draft);
  void move_in(const Path& file, const std::string& digest);

  Path path(const std::string& digest) const;
  FileView open(const std::string& digest) const { return FileView(path(digest)); }
  // Reads all of it.
  BlobState check(const std::string& digest, const ShouldStop& should_stop = never) const;
  std::vector<std::string> list() const;

  // For a reader in any process: while the result lives, `try_lock_for_removal` gives nothing.
  [[nodiscard]] Descriptor keep_all() const;
  [[nodiscard]] std::optional<Descriptor> try_lock_for_removal() const;

 private:
  Path folder_;
  std::mutex subfolders_;
};

}  // namespace opkiln::storage
