#include "storage/set_aside.h"

#include <sys/stat.h>

#include <algorithm>

namespace opkiln::storage {

namespace fs = std::filesystem;

std::vector<SetAside::Blob> SetAside::list() const {
  std::vector<Blob> blobs;
  if (!fs::exists(folder_)) return blobs;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    struct stat status {};
    if (std::string name = entry.path().filename();
        is_digest(name) && stat(entry.path().c_str(), &status) == 0)
      blobs.push_back({std::move(name), status.st_size, status.st_mtime});
  }
  std::ranges::sort(blobs, {}, &Blob::digest);
  return blobs;
}

BlobTotals SetAside::totals() const {
  BlobTotals totals;
  for (const Blob& blob : list()) totals = {totals.count + 1, totals.bytes + blob.size};
  return totals;
}

void SetAside::take(const BlobStore& from, const std::string& digest) {
  if (fs::create_directory(folder_)) sync_to_disk(folder_.parent_path());
  // The time is on disk first, or a crash could leave the blob here with that of its upload.
  fs::last_write_time(from.path(digest), fs::file_time_type::clock::now());
  sync_to_disk(from.path(digest));
  fs::rename(from.path(digest), folder_ / digest);
  sync_to_disk(folder_);
}

void SetAside::give_back(BlobStore& to, const std::string& digest) {
  if (to.check(digest) == BlobState::kSound) {
    remove(digest);
  } else {
    to.move_in(folder_ / digest, digest);
  }
}

void SetAside::remove(const std::string& digest) { fs::remove(folder_ / digest); }

}  // namespace opkiln::storage
