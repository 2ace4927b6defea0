#pragma once

#include "server/ort/export.h"
#include "storage/products.h"

namespace opkiln {

// Some products' usage with each distinct row only once, at the first member that has it. A config from that
// is the same as from all members, and their number hardly adds to its time.
struct Condensed {
  // A member that has something to say. Within one generation of usage, equal parts load the same.
  struct Part {
    std::string product, name, digest;
    storage::Id model = 0;
    storage::Ids signatures;

    MemberUsage load(storage::Database& db) const;  // Without its demands.

    auto operator<=>(const Part&) const = default;
  };

  Condensed(storage::Database& db, const std::vector<storage::ProductRecord>& products);

  std::vector<MemberUsage> load(storage::Database& db) const;

  std::vector<Part> parts;   // By product and name.
  ort::Citations citations;  // Of all members.
};

inline std::vector<MemberUsage> load_condensed(storage::Database& db,
                                               const std::vector<storage::ProductRecord>& products) {
  return Condensed(db, products).load(db);
}

}  // namespace opkiln
