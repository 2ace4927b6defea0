// Tokens, known only by their SHA-256. A revoked one keeps its row.
#pragma once

#include "storage/database.h"

namespace opkiln::storage {

struct TokenRecord {
  std::string name;
  int rights = 0;
  Lines products;
  int64_t created_at = 0, revoked_at = 0;  // 0 while it is valid.
};

// Now or ever.
bool has_tokens(Database& db);
std::optional<TokenRecord> find_token(Database& db, const std::string& digest);
std::vector<TokenRecord> list_tokens(Database& db);  // The oldest first.

// False if a valid token has the name.
bool add_token(Database& db, const std::string& digest, const std::string& name, int rights,
               const Lines& products);
// False unless a valid token has the name.
bool revoke_token(Database& db, const std::string& name);

// Keeps a file beside the catalog, which says that there have been tokens and lists the revoked ones, and
// applies it to the catalog. So an older catalog lets nobody in whom the newer one kept out. For a write.
void reconcile_tokens(Database& db, const Path& folder);

}  // namespace opkiln::storage
