#pragma once

#include "storage/database.h"

namespace opkiln::storage {

// Gives each fact its column or table, and rewrites all that is stored in an older form.
void migrate_to_version4(Database& db);

}  // namespace opkiln::storage
