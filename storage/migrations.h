#pragma once

#include "storage/database.h"

namespace opkiln::storage {

// Brings the schema up to this version's, inside the caller's transaction. Throws if it is newer.
void migrate(Database& db);

// The catalog's version. Throws std::runtime_error if it is a newer server's.
size_t known_version(Database& db);

}  // namespace opkiln::storage
