#include "storage/rotation.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "storage/backup.h"
#include "storage/properties.h"

namespace opkiln::storage {
namespace {

namespace fs = std::filesystem;

std::string name_for(std::time_t time) { return fmt::format("{:%Y-%m-%dT%H%M%S}Z", fmt::gmtime(time)); }

std::optional<std::time_t> time_in(const std::string& name) {
  std::tm parts{};
  std::istringstream(name) >> std::get_time(&parts, "%Y-%m-%dT%H%M%SZ");
  const std::time_t time = timegm(&parts);
  return name_for(time) == name ? std::optional(time) : std::nullopt;
}

std::optional<std::string> identity_of(const Path& backup) try {
  Database db(catalog_file(backup));
  return identity(db);
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace

std::vector<Rotation::Backup> Rotation::list() const {
  std::vector<Backup> backups;
  if (!fs::exists(folder_)) return backups;
  const std::string ours = store_.catalog().read(identity);
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const auto time = time_in(entry.path().filename());
    if (time && !ours.empty() && identity_of(entry.path()) == ours) backups.push_back({*time, entry.path()});
  }
  std::ranges::sort(backups, std::greater(), &Backup::time);
  return backups;
}

Rotation::Backup Rotation::add(const ShouldStop& should_stop) {
  const Descriptor lock = lock_folder(folder_);
  store_.catalog().write(ensure_identity);
  const std::vector<Backup> earlier = list();
  // Names must rise even if the clock has gone back, or the new one would be taken for the oldest.
  std::time_t time = std::max(std::time(nullptr), earlier.empty() ? 0 : earlier.front().time + 1);
  while (fs::exists(folder_ / name_for(time))) ++time;

  const Path partial = folder_ / ".partial";
  fs::remove_all(partial);
  try {
    copy_store(store_.folder(), partial,
               earlier.empty() ? std::nullopt : std::optional(earlier.front().folder), should_stop);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
  fs::rename(partial, folder_ / name_for(time));
  sync_to_disk(folder_);
  prune();
  return {time, folder_ / name_for(time)};
}

void Rotation::prune() const {
  // If the catalog was replaced by an older one, the newest backup that has the lost blobs is the way back.
  std::vector<SetAside::Blob> unknown = store_.set_aside().list();
  for (size_t rank = 0; const Backup& backup : list()) {
    const BlobStore blobs(blob_folder(backup.folder));
    const size_t held = std::erase_if(
        unknown, [&](const SetAside::Blob& blob) { return fs::exists(blobs.path(blob.digest)); });
    if (rank++ < keep_ || held > 0) continue;
    // Under this name, what a crash leaves of it is cleared away next time.
    fs::rename(backup.folder, folder_ / ".partial");
    fs::remove_all(folder_ / ".partial");
  }
}

}  // namespace opkiln::storage
