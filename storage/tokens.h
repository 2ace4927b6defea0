// Tokens, known only by their SHA-256. A revoked one keeps its row.
#pragma once

#include "storage/database.h"

namespace opkiln::storage {

struct TokenRecord {
  std::string name;
  int rights = 0;
  Lines products;
  int64_t created_at = 0, revoked_at = 0;  // 0 while it is valid.
  bool is_suspended = false;               // It comes from a backup, and may have been revoked since.
  int64_t expires_at = 0;                  // 0 means never.
};

// Now or ever, also those of an OpenID issuer.
bool has_tokens(Database& db);
std::optional<TokenRecord> find_token(Database& db, const std::string& digest);
std::vector<TokenRecord> list_tokens(Database& db);  // The oldest first.

// False if a valid token has the name. An expired one that has it is revoked.
bool add_token(Database& db, const std::string& digest, const std::string& name, int rights,
               const Lines& products, int64_t expires_at = 0);
// False unless a valid token has the name.
bool revoke_token(Database& db, const std::string& name);

void suspend_tokens(Database& db);
// Ends a suspension. False unless a token that is not revoked has the name.
bool confirm_token(Database& db, const std::string& name);
// Revokes those that a folder's file of revoked tokens lists, and confirms the others. Throws
// std::runtime_error if it is no such file, or if it lacks a revocation that the catalog knows.
void confirm_tokens_but(Database& db, const Path& revocations);

// Keeps a file beside the catalog, which says that there have been tokens and lists the revoked ones, and
// applies it to the catalog. So an older catalog lets nobody in whom the newer one kept out. For a write.
void reconcile_tokens(Database& db, const Path& folder);

}  // namespace opkiln::storage
