// What the catalog knows about itself.
#pragma once

#include "storage/database.h"

namespace opkiln::storage {

// Empty until its store is first about to take a blob. Backups and what is restored from them share it.
std::string identity(Database& db);
void ensure_identity(Database& db);

// It changes whenever the usage of a stored model is replaced, or the id of a signature is freed.
std::string usage_generation(Database& db);
void renew_usage_generation(Database& db);

// Whether its folder has had tokens that this catalog, being an older one, does not know.
bool has_lost_tokens(Database& db);
void note_lost_tokens(Database& db);

// Whether its server has ever trusted an OpenID issuer.
bool has_trusted_issuer(Database& db);
void note_trusted_issuer(Database& db);

}  // namespace opkiln::storage
