#include "storage/debug_files.h"

namespace opkiln::storage {

void add_debug_files_of_build(Database& db, const std::string& key, const DebugFiles& files) {
  for (const auto& [build_id, digest, size] : files)
    db.run("INSERT INTO debug_files VALUES (?, ?, ?, ?, NULL)", build_id, digest, size, key);
}

void add_debug_files_of_release(Database& db, Id release, const DebugFiles& files) {
  for (const auto& [build_id, digest, size] : files)
    db.run("INSERT INTO debug_files VALUES (?, ?, ?, NULL, ?)", build_id, digest, size, release);
}

std::optional<std::string> find_debug_file(Database& db, const std::string& build_id, const Lines& products) {
  if (build_id.empty()) return {};
  if (products.empty()) {
    return db.row<std::string>("SELECT digest FROM debug_files WHERE build_id = ? ORDER BY release DESC",
                               build_id);
  }
  for (const std::string& product : products) {
    auto digest = db.row<std::string>(R"(
        SELECT digest FROM debug_files f, products p WHERE build_id = ? AND p.name = ? AND (
          f.release IN (SELECT id FROM releases WHERE product = p.id) OR
          f.build IN (SELECT json_extract(nullif(delivered, ''), '$.key') FROM product_targets WHERE product = p.id))
        ORDER BY release DESC)",
                                      build_id, product);
    if (digest) return digest;
  }
  return {};
}

}  // namespace opkiln::storage
