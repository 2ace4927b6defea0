#pragma once

#include <ctime>
#include <string>

#include "server/libraries/queue.h"
#include "storage/releases.h"

namespace opkiln {

struct Bundle {
  v1::Manifest manifest;
  std::string archive;
  std::string digest;  // Of the archive.
};

// Throws Error (kInternal) if its blob is missing or damaged.
Bundle stored_bundle(const storage::Store& store, const storage::BundleRecord& record,
                     const std::string& release, const Abandoned& abandoned);

// A stored bundle with the folder symbols/. Throws Error (kNotFound) if it is from before there were any.
Bundle with_symbols(const storage::Store& store, Bundle bundle, const std::string& release, std::time_t time);

// Adds the files for CMake, pkg-config or Maven, the parts list, any symbols that were read, and `manifest`
// completed with the library and each file's digest. All files get `time`, which should be that of the change
// that led to the bundle, so that make sees a later one as newer. Equal arguments give equal bytes.
Bundle compose_bundle(Built built, v1::Manifest manifest, std::time_t time);

}  // namespace opkiln
