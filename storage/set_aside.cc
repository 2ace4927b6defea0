#include "storage/set_aside.h"

namespace opkiln::storage {
namespace {

namespace fs = std::filesystem;
using FileClock = fs::file_time_type::clock;

void add_to(BlobTotals& totals, const Path& file) {
  std::error_code gone;
  const auto size = static_cast<int64_t>(fs::file_size(file, gone));
  if (!gone) totals = {totals.count + 1, totals.bytes + size};
}

}  // namespace

std::vector<std::string> SetAside::list() const {
  std::vector<std::string> digests;
  if (!fs::exists(folder_)) return digests;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    if (std::string name = entry.path().filename(); is_digest(name)) digests.push_back(std::move(name));
  }
  return digests;
}

BlobTotals SetAside::totals() const {
  BlobTotals totals;
  for (const std::string& digest : list()) add_to(totals, folder_ / digest);
  return totals;
}

void SetAside::take(const BlobStore& from, const std::string& digest) {
  if (fs::create_directory(folder_)) sync_to_disk(folder_.parent_path());
  // The time is on disk first, or a crash could leave the blob here with that of its upload.
  fs::last_write_time(from.path(digest), FileClock::now());
  sync_to_disk(from.path(digest));
  fs::rename(from.path(digest), folder_ / digest);
  sync_to_disk(folder_);
}

void SetAside::give_back(BlobStore& to, const std::string& digest) {
  if (to.check(digest) == BlobState::kSound) {
    fs::remove(folder_ / digest);
  } else {
    to.move_in(folder_ / digest, digest);
  }
}

BlobTotals SetAside::expire(std::chrono::seconds period) {
  BlobTotals expired;
  for (const std::string& digest : list()) {
    std::error_code gone;
    const auto since = fs::last_write_time(folder_ / digest, gone);
    if (gone || FileClock::now() - since < period) continue;
    add_to(expired, folder_ / digest);
    fs::remove(folder_ / digest);
  }
  return expired;
}

}  // namespace opkiln::storage
