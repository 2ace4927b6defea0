#include "server/program/tasks.h"

#include <fmt/chrono.h>

#include <set>

#include "server/base/refusal.h"
#include "server/fleet/names.h"
#include "storage/backup.h"
#include "storage/store.h"
#include "storage/tokens.h"
#include "support/text.h"

namespace opkiln::tasks {
namespace {

// Secret scanners can look for it.
constexpr std::string_view kTokenPrefix = "opkiln_";
constexpr size_t kTokenBytes = 32;

std::string day(int64_t time) { return fmt::format("{:%F}", fmt::gmtime(time)); }

int report(std::string_view verb, const storage::BlobTotals& totals) {
  fmt::print("{} the catalog and {} of {} bytes\n", verb, counted(totals.count, "blob"),
             with_commas(totals.bytes));
  return 0;
}

}  // namespace

int create_token(const Settings& settings) {
  const Grant& holder = settings.token;
  check_identifier("token", holder.name);
  const std::set products(holder.products.begin(), holder.products.end());
  for (const std::string& product : products) check_identifier("product", product);

  std::filesystem::create_directories(settings.data);
  const std::string secret = std::string(kTokenPrefix) + random_hex(kTokenBytes);
  storage::Catalog(storage::existing_or_new_catalog(settings.data)).write([&](Database& db) {
    if (!add_token(db, sha256(secret), holder.name, static_cast<int>(holder.rights),
                   {products.begin(), products.end()})) {
      refuse(Error::Kind::kAlreadyExists, "there is a token '{}'; revoke it, or choose another name",
             holder.name);
    }
    reconcile_tokens(db, settings.data);
  });
  fmt::print("{}\n", secret);
  return 0;
}

int list_tokens(const Settings& settings) {
  const auto tokens = storage::Catalog(storage::existing_catalog(settings.data)).read(storage::list_tokens);
  size_t width = 4;
  for (const storage::TokenRecord& token : tokens) width = std::max(width, token.name.size());
  constexpr std::string_view kRow = "{:{}}  {:6}  {:10}  {:10}  {}\n";
  fmt::print(kRow, "NAME", width, "RIGHTS", "CREATED", "REVOKED", "PRODUCTS");
  for (const storage::TokenRecord& token : tokens) {
    fmt::print(kRow, token.name, width, kRightsNames[token.rights], day(token.created_at),
               token.revoked_at ? day(token.revoked_at) : "-",
               token.products.empty() ? "*" : join(token.products, ","));
  }
  return 0;
}

int revoke_token(const Settings& settings) {
  storage::Catalog(storage::existing_catalog(settings.data)).write([&](Database& db) {
    // The name is not quoted, as the token itself is easily given in its place.
    if (!storage::revoke_token(db, settings.token.name)) {
      refuse(Error::Kind::kNotFound, "no valid token has that name; `opkiln-server token list` shows them");
    }
    reconcile_tokens(db, settings.data);
  });
  return 0;
}

int backup(const Settings& settings) {
  return report("saved", storage::copy_store(settings.data, settings.backup));
}

int restore(const Settings& settings) {
  return report("restored", storage::copy_store(settings.backup, settings.data));
}

int verify(const Settings& settings) {
  const storage::Verdict verdict = storage::verify_store(settings.data);
  for (const std::string& fault : verdict.faults) fmt::print("{}\n", fault);
  return verdict.faults.empty() ? report("verified", verdict.blobs) : 1;
}

}  // namespace opkiln::tasks
