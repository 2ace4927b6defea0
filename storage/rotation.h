#pragma once

#include <ctime>

#include "storage/store.h"

namespace opkiln::storage {

// A store's last few backups, in a folder. Each is a whole data folder, named for its time, and shares the
// files of unchanged blobs with the one before. Whatever else is there, other stores' backups included, is
// left alone.
class Rotation {
 public:
  Rotation(Store& store, Path folder, size_t keep) : store_(store), folder_(std::move(folder)), keep_(keep) {}

  struct Backup {
    std::time_t time = 0;
    Path folder;
  };
  // The newest first.
  std::vector<Backup> list() const;

  // Writes a backup. Only once that is whole do the oldest go.
  Backup add(const ShouldStop& should_stop);

 private:
  void prune() const;

  Store& store_;
  const Path folder_;
  const size_t keep_;
};

}  // namespace opkiln::storage
