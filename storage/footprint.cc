#include "storage/footprint.h"

#include <algorithm>

namespace opkiln::storage {

std::vector<SizedFile> files_of(const ModelRecord& model, const Weights& weights, Measure measure) {
  const bool is_stored = measure == Measure::kStored;
  if (!is_stored && !model.ships) return {};
  std::vector files{is_stored ? SizedFile{model.digest, model.size}
                              : SizedFile{model.shown_digest(), model.shown_size()}};
  for (const WeightFile& file : weights) {
    if (!is_stored || !file.withheld) files.push_back({file.digest, file.size});
  }
  return files;
}

Footprint::Footprint(Database& db, Id product, Measure measure)
    : product_(product),
      measure_(measure),
      bytes_before_(db.row<int64_t>("SELECT iif(?, stored_bytes, shipped_bytes) FROM products WHERE id = ?",
                                    measure == Measure::kStored, product)
                        .value_or(0)),
      bytes_(bytes_before_) {}

void Footprint::count(Database& db, const std::vector<SizedFile>& files, int step) {
  for (const SizedFile& file : files) {
    const auto [entry, is_new] = holders_.try_emplace(file);
    int64_t& holders = entry->second;
    if (is_new) {
      holders =
          db.row<int64_t>(
                "SELECT holders FROM product_files WHERE (product, measure, digest, size) = (?, ?, ?, ?)",
                product_, static_cast<int>(measure_), file.digest, file.size)
              .value_or(0);
    }
    if (holders == 0 || holders + step == 0) bytes_ += step * file.size;
    holders += step;
  }
}

void Footprint::apply(Database& db, Id product) const {
  const int measure = static_cast<int>(measure_);
  for (const auto& [file, holders] : holders_) {
    if (holders > 0) {
      db.run("REPLACE INTO product_files VALUES (?, ?, ?, ?, ?)", product, measure, file.digest, file.size,
             holders);
    } else {
      db.run("DELETE FROM product_files WHERE (product, measure, digest, size) = (?, ?, ?, ?)", product,
             measure, file.digest, file.size);
    }
  }
  db.run(measure_ == Measure::kStored ? "UPDATE products SET stored_bytes = ? WHERE id = ?"
                                      : "UPDATE products SET shipped_bytes = ? WHERE id = ?",
         bytes_, product);
}

bool stores_blob(Database& db, const Lines& products, const std::string& digest) {
  return std::ranges::any_of(products, [&](const std::string& product) {
    return db
        .row<bool>(R"(SELECT 1 FROM products JOIN product_files ON product = id
                      WHERE (name, measure, digest) = (?, ?, ?))",
                   product, static_cast<int>(Measure::kStored), digest)
        .has_value();
  });
}

Lines products_with_wrong_footprints(Database& db) {
  return db.rows<std::string>(R"(
      WITH afresh AS MATERIALIZED (SELECT * FROM product_files_afresh)
      SELECT name FROM products WHERE name NOT LIKE '!%' AND (
        id IN (SELECT product FROM (SELECT * FROM afresh EXCEPT SELECT * FROM product_files)
               UNION SELECT product FROM (SELECT * FROM product_files EXCEPT SELECT * FROM afresh))
        OR (stored_bytes, shipped_bytes) <> (
          SELECT total(size) FILTER (WHERE measure = 0), total(size) FILTER (WHERE measure = 1)
          FROM product_files WHERE product = id)))");
}

}  // namespace opkiln::storage
