#include "storage/collection.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "storage/builds.h"

namespace opkiln::storage {
namespace {

std::vector<Unused> oldest_first(Database& db, int64_t unused_since) {
  std::vector<Unused> unused = unused_models(db, unused_since);
  for (Unused& build : unused_builds(db, unused_since)) unused.push_back(std::move(build));
  std::stable_sort(unused.begin(), unused.end(),
                   [](const auto& a, const auto& b) { return a.since < b.since; });
  return unused;
}

// What is past the period, and then as much as it takes to get under the cap.
std::vector<Unused> due_for_removal(Database& db, const Retention& retention) {
  const int64_t expiry = std::time(nullptr) - retention.period.count();
  int64_t stored = retention.max_bytes ? stored_bytes(db) : 0;
  const auto over_cap = [&] { return stored > retention.max_bytes.value_or(stored); };
  std::vector<Unused> due;
  // A busy fleet keeps far more than is due, and listing it all would take memory to match.
  for (Unused& item : oldest_first(db, over_cap() ? INT64_MAX : expiry)) {
    if (item.since > expiry && !over_cap()) break;
    stored -= item.size;
    due.push_back(std::move(item));
  }
  return due;
}

// Removes the rows of `table` that no row of `user` names in `column`, each after `remove_parts`.
void remove_unreferenced(Catalog& catalog, const ShouldStop& should_stop, std::string_view table,
                         std::string_view user, std::string_view column,
                         void (*remove_parts)(Database&, Id)) {
  const std::string unused =
      fmt::format("SELECT id FROM {} WHERE NOT EXISTS (SELECT 1 FROM {} WHERE {} = id)", table, user, column);
  const std::string still_unused = unused + " AND id = ?",
                    remove = fmt::format("DELETE FROM {} WHERE id = ?", table);
  const Ids ids = catalog.read(should_stop, [&](Database& db) { return db.rows<Id>(unused); });
  catalog.write_each(should_stop, ids, [&](Database& db, Id id) {
    if (!db.row<Id>(still_unused, id)) return;
    remove_parts(db, id);
    db.run(remove, id);
  });
}

void remove_unused_usage(Catalog& catalog, const ShouldStop& should_stop) {
  // A product that is being purged can still have sums of them.
  remove_unreferenced(catalog, should_stop, "signatures", "model_usage", "signature",
                      [](Database& db, Id id) {
                        db.run("DELETE FROM signature_facets WHERE signature = ?", id);
                        db.run("DELETE FROM product_signatures WHERE signature = ?", id);
                      });
  remove_unreferenced(catalog, should_stop, "facets", "signature_facets", "facet",
                      [](Database& db, Id id) { db.run("DELETE FROM product_facets WHERE facet = ?", id); });
}

// Deletes a few of a removed product's rows. False if there is none left.
bool purge_some(Database& db) {
  const auto product = db.row<Id>("SELECT id FROM products WHERE name GLOB '!*' LIMIT 1");
  if (!product) return false;
  const auto delete_some = [&](std::string_view table, std::string_view key, std::string_view result,
                               int count) {
    return db.rows<Id>(fmt::format("DELETE FROM {0} WHERE product = ?1 AND {1} IN (SELECT {1} FROM {0} WHERE "
                                   "product = ?1 LIMIT ?2) RETURNING {2}",
                                   table, key, result),
                       *product, count);
  };
  constexpr int kSmallRows = 500;
  const Ids models = delete_some("members", "name", "model", kSmallRows);
  for (const Id model : models) db.run("UPDATE models SET last_member_at = unixepoch() WHERE id = ?", model);
  if (models.empty() && delete_some("product_signatures", "signature", "1", kSmallRows).empty() &&
      delete_some("product_facets", "facet", "1", kSmallRows).empty() &&
      delete_some("history", "revision", "1", 1).empty()) {
    db.run("DELETE FROM products WHERE id = ?", *product);
  }
  return true;
}

}  // namespace

void purge_removed_products(Catalog& catalog, const ShouldStop& should_stop) {
  catalog.write_in_steps(should_stop, purge_some);
}

Collected collect_garbage(Store& store, const Retention& retention, const ShouldStop& should_stop) {
  Catalog& catalog = store.catalog();
  purge_removed_products(catalog, should_stop);
  const auto due = catalog.read(should_stop, [&](Database& db) { return due_for_removal(db, retention); });
  Collected collected;
  std::vector<std::string> blobs;
  // This is not interrupted, as blobs whose rows have gone would be left for the next start to set aside.
  catalog.write_each(never, due, [&](Database& db, const Unused& item) {
    const bool removed = item.is_build
                             ? remove_unused_build(db, item.key, item.since)
                             : !store.is_held(item.key) && remove_unused_model(db, item.key, item.since);
    if (!removed) return;
    ++(item.is_build ? collected.builds : collected.models);
    collected.bytes_freed += item.size;
    if (!item.blob.empty()) blobs.push_back(item.blob);
  });
  store.sweep(blobs);
  collected.set_aside = store.set_aside().expire(retention.period);
  remove_unused_usage(catalog, should_stop);
  collected.bytes_stored = catalog.read(stored_bytes);
  return collected;
}

}  // namespace opkiln::storage
