#pragma once

#include "storage/database.h"

namespace opkiln::storage {

inline constexpr size_t kNewestVersion = 4;

// Brings the catalog up to that, inside the caller's transaction, on a connection that does not enforce
// foreign keys. Throws if it is newer.
void migrate(Database& db);

// The catalog's version. Throws std::runtime_error if it is a newer server's.
size_t known_version(Database& db);

}  // namespace opkiln::storage
