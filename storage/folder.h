// The layout of a data folder, and whether it may be used.
#pragma once

#include "support/files.h"

namespace opkiln::storage {

inline Path catalog_file(const Path& folder) { return folder / "catalog.sqlite"; }
inline Path blob_folder(const Path& folder) { return folder / "blobs"; }
inline Path set_aside_folder(const Path& folder) { return folder / "set-aside"; }

// An empty file is none.
bool has_catalog(const Path& folder);

// As `catalog_file`, but these throw std::runtime_error: the first if there is no catalog, and both if the
// folder's content shows that it has lost one.
Path existing_catalog(const Path& folder);
Path existing_or_new_catalog(const Path& folder);

// Creates the folder if need be. Throws std::runtime_error if another process holds it.
Descriptor lock_folder(const Path& folder);

}  // namespace opkiln::storage
