#include "server/program/tasks.h"

#include <fmt/chrono.h>

#include <algorithm>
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

storage::SetAside set_aside_in(const Path& data) {
  return storage::SetAside(storage::set_aside_folder(storage::existing_catalog(data).parent_path()));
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
                   {products.begin(), products.end()},
                   settings.token_seconds ? std::time(nullptr) + settings.token_seconds : 0)) {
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
  constexpr std::string_view kRow = "{:{}}  {:6}  {:10}  {:10}  {:10}  {}\n";
  fmt::print(kRow, "NAME", width, "RIGHTS", "CREATED", "EXPIRES", "REVOKED", "PRODUCTS");
  for (const storage::TokenRecord& token : tokens) {
    fmt::print(kRow, token.name, width, kRightsNames[token.rights], day(token.created_at),
               token.expires_at ? day(token.expires_at) : "-",
               token.revoked_at     ? day(token.revoked_at)
               : token.is_suspended ? "unknown"
                                    : "-",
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

int confirm_tokens(const Settings& settings) {
  storage::Catalog(storage::existing_catalog(settings.data)).write([&](Database& db) {
    reconcile_tokens(db, settings.data);
    if (settings.names.empty()) confirm_tokens_but(db, settings.revocations);
    for (const std::string& name : settings.names) {
      if (!confirm_token(db, name))
        refuse(Error::Kind::kNotFound, "a name is unknown or revoked; `opkiln-server token list` shows them");
    }
    reconcile_tokens(db, settings.data);
  });
  return 0;
}

std::string advice_on_suspended_tokens(Database& db) {
  const auto count = std::ranges::count_if(storage::list_tokens(db), [](const storage::TokenRecord& token) {
    return token.is_suspended && token.revoked_at == 0;
  });
  if (count == 0) return "";
  return fmt::format(
      "{} from a backup may have been revoked since, and will not work until `opkiln-server token confirm` "
      "is "
      "given names, or the old folder's revoked-tokens with --revocations",
      counted(count, "token"));
}

int backup(const Settings& settings) {
  return report("saved", storage::copy_store(settings.data, settings.backup));
}

int restore(const Settings& settings) {
  report("restored", storage::restore_store(settings.backup, settings.data));
  Database restored(storage::catalog_file(settings.data));
  if (const std::string advice = advice_on_suspended_tokens(restored); !advice.empty())
    fmt::print("{}\n", advice);
  return 0;
}

int verify(const Settings& settings) {
  const storage::Verdict verdict = storage::verify_store(settings.data);
  for (const std::string& fault : verdict.faults) fmt::print("{}\n", fault);
  return verdict.faults.empty() ? report("verified", verdict.blobs) : 1;
}

int list_set_aside(const Settings& settings) {
  constexpr std::string_view kRow = "{:64}  {:10}  {:>15}\n";
  const std::vector<storage::SetAside::Blob> blobs = set_aside_in(settings.data).list();
  fmt::print(kRow, "DIGEST", "SINCE", "BYTES");
  for (const auto& [digest, size, since] : blobs) fmt::print(kRow, digest, day(since), with_commas(size));
  return 0;
}

int delete_set_aside(const Settings& settings) {
  storage::SetAside set_aside = set_aside_in(settings.data);
  std::vector<storage::SetAside::Blob> blobs = set_aside.list();
  for (const std::string& digest : settings.names) {
    if (std::ranges::count(blobs, digest, &storage::SetAside::Blob::digest) == 0)
      refuse(Error::Kind::kNotFound, "no blob '{}' is set aside; nothing was deleted", excerpt(digest));
  }
  if (!settings.all)
    std::erase_if(blobs,
                  [&](const auto& blob) { return std::ranges::count(settings.names, blob.digest) == 0; });
  int64_t bytes = 0;
  for (const storage::SetAside::Blob& blob : blobs) {
    set_aside.remove(blob.digest);
    bytes += blob.size;
  }
  fmt::print("deleted {} of {} bytes\n", counted(std::ssize(blobs), "blob"), with_commas(bytes));
  return 0;
}

}  // namespace opkiln::tasks
