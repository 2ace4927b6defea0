#include "storage/collection.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "storage/builds.h"
#include "storage/membership.h"
#include "storage/properties.h"

namespace opkiln::storage {
namespace {

std::vector<Unused> oldest_first(Database& db, int64_t unused_since) {
  std::vector<Unused> unused = unused_models(db, unused_since);
  std::ranges::move(unused_weights(db, unused_since), std::back_inserter(unused));
  std::ranges::move(unused_builds(db, unused_since), std::back_inserter(unused));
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
                        renew_usage_generation(db);
                        db.run("DELETE FROM signature_facets WHERE signature = ?", id);
                        db.run("DELETE FROM product_signatures WHERE signature = ?", id);
                      });
  remove_unreferenced(catalog, should_stop, "facets", "signature_facets", "facet",
                      [](Database& db, Id id) { db.run("DELETE FROM product_facets WHERE facet = ?", id); });
}

// Deletes a few of a removed product's rows. False if there is none left.
bool purge_some(Database& db) {
  constexpr int kSmallRows = 500;
  const auto product = db.row<Id>("SELECT id FROM products WHERE name GLOB '!*' LIMIT 1");
  if (!product) return false;
  const auto deleting = [](std::string_view table, std::string_view key, std::string_view result) {
    return fmt::format(R"(DELETE FROM {0} WHERE product = ?1 AND ({1}) IN (
                            SELECT {1} FROM {0} WHERE product = ?1 LIMIT ?2) RETURNING {2})",
                       table, key, result);
  };
  const auto deletes_some = [&](std::string_view table, std::string_view key, int count) {
    return !db.rows<bool>(deleting(table, key, "1"), *product, count).empty();
  };
  const auto members =
      db.rows<NamedModel>(deleting("members", "name", "name, model, weights"), *product, kSmallRows);
  for (const NamedModel& member : members) note_leaving(db, member);
  if (members.empty() && !deletes_some("product_files", "measure, digest", kSmallRows) &&
      !deletes_some("product_signatures", "signature", kSmallRows) &&
      !deletes_some("product_facets", "facet", kSmallRows) && !deletes_some("history", "revision", 1)) {
    db.run("DELETE FROM products WHERE id = ?", *product);
  }
  return true;
}

std::optional<Lines> remove_if_unused(Database& db, const Unused& item) {
  const auto remove = item.kind == Unused::Kind::kModel     ? remove_unused_model
                      : item.kind == Unused::Kind::kWeights ? remove_unused_weights
                                                            : remove_unused_build;
  return remove(db, item.key, item.since);
}

}  // namespace

void purge_removed_products(Catalog& catalog, const ShouldStop& should_stop) {
  catalog.write_in_steps(should_stop, purge_some);
}

Collected remove_unused(Store& store, const std::vector<Unused>& items) {
  Collected collected;
  Lines blobs;
  // This is not interrupted, as blobs whose rows have gone would be left for the next start to set aside.
  store.catalog().write_each(never, items, [&](Database& db, const Unused& item) {
    const auto named = store.is_held(item.key) ? std::nullopt : remove_if_unused(db, item);
    if (!named) return;
    collected.models += item.kind == Unused::Kind::kModel;
    collected.builds += item.kind == Unused::Kind::kBuild;
    blobs.insert(blobs.end(), named->begin(), named->end());
  });
  collected.bytes_freed = store.sweep(blobs);
  return collected;
}

Collected collect_garbage(Store& store, const Retention& retention, const ShouldStop& should_stop) {
  Catalog& catalog = store.catalog();
  purge_removed_products(catalog, should_stop);
  const auto due = catalog.read(should_stop, [&](Database& db) { return due_for_removal(db, retention); });
  Collected collected = remove_unused(store, due);
  remove_unused_usage(catalog, should_stop);
  collected.bytes_stored = catalog.read(stored_bytes);
  return collected;
}

}  // namespace opkiln::storage
