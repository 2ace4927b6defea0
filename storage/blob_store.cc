#include "storage/blob_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace opkiln::storage {

namespace fs = std::filesystem;

Draft::Draft(const Path& folder)
    : path_template_(folder / "draft-XXXXXX"),
      file_(mkostemp(path_template_.data(), O_CLOEXEC)),
      path_(path_template_) {
  if (file_.number() < 0) throw_errno(folder);
}

Draft::~Draft() {
  if (!path_.empty()) unlink(path_.c_str());
}

void Draft::append(std::string_view bytes) {
  write_all(file_, bytes, path_);
  hash_.update(bytes);
  size_ += bytes.size();
}

const std::string& Draft::finish() {
  if (digest_.empty()) digest_ = hash_.finish();
  file_.close();
  return digest_;
}

BlobStore::BlobStore(const Path& folder) : folder_(fs::absolute(folder)) { fs::create_directories(folder_); }

void BlobStore::add(Draft& draft) {
  const std::string& digest = draft.finish();
  sync_to_disk(draft.path_);
  move_in(draft.path_, digest);
  draft.path_.clear();
}

void BlobStore::move_in(const Path& file, const std::string& digest) {
  const Path destination = path(digest);
  // Whoever finds the subfolder there must be able to count on its being on disk.
  if (const std::lock_guard lock(subfolders_); fs::create_directories(destination.parent_path())) {
    sync_to_disk(folder_);
    sync_to_disk(folder_.parent_path());
  }
  fs::rename(file, destination);
  sync_to_disk(destination.parent_path());
}

BlobState BlobStore::check(const std::string& digest, const ShouldStop& should_stop) const try {
  Sha256 hash;
  read_in_pieces(path(digest), [&](std::string_view piece) {
    heed(should_stop);
    hash.update(piece);
  });
  return hash.finish() == digest ? BlobState::kSound : BlobState::kDamaged;
} catch (const std::system_error& error) {
  if (error.code() == std::errc::no_such_file_or_directory) return BlobState::kMissing;
  if (error.code() == std::errc::io_error) return BlobState::kDamaged;
  throw;
}

Path BlobStore::path(const std::string& digest) const {
  if (!is_digest(digest)) throw std::invalid_argument("not a digest: " + digest);
  return folder_ / digest.substr(0, 2) / digest;
}

std::vector<std::string> BlobStore::list() const {
  std::vector<std::string> digests;
  for (const auto& entry : fs::recursive_directory_iterator(folder_)) {
    std::string name = entry.path().filename();
    if (is_digest(name) && entry.path() == path(name)) digests.push_back(std::move(name));
  }
  return digests;
}

Descriptor BlobStore::keep_all() const {
  Descriptor lock(folder_, O_RDONLY);
  if (flock(lock.number(), LOCK_SH) != 0) throw_errno(folder_);
  return lock;
}

std::optional<Descriptor> BlobStore::try_lock_for_removal() const {
  Descriptor lock(folder_, O_RDONLY);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw_errno(folder_);
  return {};
}

}  // namespace opkiln::storage
