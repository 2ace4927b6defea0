#pragma once

#include "server/ort/export.h"
#include "storage/products.h"

namespace opkiln {

// Some products' usage with each distinct row only once, at the first member that has it. A config from that
// is the same as from all members, and their number hardly adds to its time.
class Condensed {
 public:
  Condensed(storage::Database& db, const std::vector<storage::ProductRecord>& products);

  // The members that have something to say, without their demands. `db` must be in the same state.
  std::vector<MemberUsage> load(storage::Database& db) const;
  // Equal keys mean that `load` gives the same. Most changes to a large fleet leave it as it is.
  std::string key(storage::Database& db) const;

  // Of all members.
  ort::Citations take_citations() { return std::move(citations_); }

 private:
  struct Part {
    std::string product, name, digest;
    storage::Id model = 0;
    storage::Ids signatures;
  };

  std::vector<Part> parts_;
  ort::Citations citations_;
};

inline std::vector<MemberUsage> load_condensed(storage::Database& db,
                                               const std::vector<storage::ProductRecord>& products) {
  return Condensed(db, products).load(db);
}

}  // namespace opkiln
