#pragma once

#include "storage/database.h"

namespace opkiln::storage {

// Brings the schema up to this version's, inside the caller's transaction. Throws if it is newer.
void migrate(Database& db);

}  // namespace opkiln::storage
