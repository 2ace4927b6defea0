// Copying and checking a data folder, while a server may be using it.
#pragma once

#include <string>
#include <vector>

#include "storage/blob_store.h"

namespace opkiln::storage {

// Makes `to` a data folder with one state of `from`, checking each blob on the way. Builds are left out, as
// they can be made again. The catalog appears last, so a copy that broke off can simply be repeated. Throws
// std::runtime_error if `from` is damaged or `to` has a catalog.
// The copy's tokens are suspended. Blobs that the backup in `earlier` holds undamaged are linked from there
// instead of copied.
BlobTotals copy_store(const Path& from, const Path& to, const std::optional<Path>& earlier = {},
                      const ShouldStop& should_stop = never);

// As `copy_store`, but it also upgrades an older catalog, whose tokens could not be suspended.
BlobTotals restore_store(const Path& backup, const Path& to);

struct Verdict {
  BlobTotals blobs;
  std::vector<std::string> faults;  // One line each.
};

// Reads every page, reference and sum of the catalog, and every blob that it names.
Verdict verify_store(const Path& folder);

}  // namespace opkiln::storage
