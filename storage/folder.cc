#include "storage/folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <stdexcept>

#include "storage/migrations.h"
#include "storage/properties.h"
#include "support/sha256.h"

namespace opkiln::storage {
namespace {

namespace fs = std::filesystem;

bool has_content(const Path& file) { return fs::exists(file) && !fs::is_empty(file); }

bool has_blobs(const Path& folder) {
  return fs::exists(folder) &&
         std::ranges::any_of(fs::recursive_directory_iterator(folder),
                             [](const auto& entry) { return is_digest(entry.path().filename().string()); });
}

// Empty unless the catalog cannot be that of a folder with blobs.
std::string fault_of_catalog(const Path& folder) try {
  if (!fs::exists(catalog_file(folder))) return "is missing";
  // SQLite would delete the log of an empty file on opening it.
  if (!has_catalog(folder)) return "is empty";
  Database db(catalog_file(folder));
  const bool was_used =
      db.row<bool>("PRAGMA user_version").value() &&
      (!identity(db).empty() || db.row<bool>("SELECT 1 FROM models UNION ALL SELECT 1 FROM builds LIMIT 1"));
  return was_used ? "" : "is empty";
} catch (const std::system_error&) {
  throw;
} catch (const std::runtime_error& error) {
  return fmt::format("cannot be read ({})", error.what());
}

}  // namespace

bool has_catalog(const Path& folder) { return has_content(catalog_file(folder)); }

Path existing_catalog(const Path& folder) {
  Path file = existing_or_new_catalog(folder);
  if (!has_catalog(folder)) throw std::runtime_error(folder.string() + " holds no catalog");
  return file;
}

Path existing_or_new_catalog(const Path& folder) {
  const bool has_data = has_blobs(blob_folder(folder)) || has_blobs(set_aside_folder(folder)) ||
                        (!has_catalog(folder) && has_content(catalog_file(folder) += "-wal"));
  if (const std::string fault = has_data ? fault_of_catalog(folder) : ""; !fault.empty()) {
    throw std::runtime_error(fmt::format(
        "{0} holds data, but its catalog {1}. Nothing was changed. Put catalog.sqlite back; or move any "
        "catalog.sqlite* out of the folder and run `opkiln-server restore BACKUP --data {0}`, which keeps "
        "the blobs; or start afresh in another folder",
        folder.string(), fault));
  }
  return catalog_file(folder);
}

Descriptor lock_folder(const Path& folder) {
  if (fs::create_directories(folder)) sync_to_disk(folder / "..");
  Descriptor lock(folder / "lock", O_RDWR | O_CREAT);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error("another server is using " + folder.string());
  }
  return lock;
}

}  // namespace opkiln::storage
