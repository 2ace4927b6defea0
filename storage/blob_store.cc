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

void Draft::sync() {
  if (!synced_) sync_to_disk(path_);
  synced_ = true;
}

BlobStore::BlobStore(Path folder) : folder_(std::move(folder)) { fs::create_directories(folder_); }

void BlobStore::add(Draft& draft) {
  const Path destination = path(draft.finish());
  draft.sync();
  if (fs::create_directory(destination.parent_path())) sync_to_disk(folder_);
  fs::rename(draft.path_, destination);
  draft.path_.clear();
  sync_to_disk(destination.parent_path());
}

void BlobStore::remove(const std::string& digest) { fs::remove(path(digest)); }

Path BlobStore::path(const std::string& digest) const {
  if (!is_digest(digest)) throw std::invalid_argument("not a digest: " + digest);
  return folder_ / digest.substr(0, 2) / digest;
}

std::vector<std::string> BlobStore::list() const {
  std::vector<std::string> digests;
  for (const auto& entry : fs::recursive_directory_iterator(folder_)) {
    if (std::string name = entry.path().filename(); is_digest(name)) digests.push_back(std::move(name));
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
